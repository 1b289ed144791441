"""The default encoder, and the files of a SigLIP checkpoint."""

from vidwhen.encoders.siglip.tokenizer import (
    JSON_VOCABULARY,
    SIGLIP1_VOCABULARY,
    SIGLIP2_VOCABULARY,
)
from vidwhen.runtime.download import WEIGHTS, ModelKind

ENCODER = ModelKind(
    default="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    variable="VIDWHEN_ENCODER",
    setting="--encoder",
    files=("config.json", "preprocessor_config.json", WEIGHTS, SIGLIP2_VOCABULARY),
    spare_files=("processor_config.json", SIGLIP1_VOCABULARY, JSON_VOCABULARY),
)
