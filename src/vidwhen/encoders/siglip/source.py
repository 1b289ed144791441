"""The default encoder, and the files of a SigLIP checkpoint."""

from vidwhen.encoders.siglip.tokenizer import VOCABULARY_FILES
from vidwhen.runtime.download import WEIGHTS, ModelKind

ENCODER = ModelKind(
    default="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    variable="VIDWHEN_ENCODER",
    setting="--encoder",
    files=("config.json", "preprocessor_config.json", WEIGHTS, *VOCABULARY_FILES),
)
