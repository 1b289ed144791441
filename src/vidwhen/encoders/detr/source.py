"""The default detector, and the files of a DETR checkpoint."""

from vidwhen.runtime.download import WEIGHTS, ModelKind

DETECTOR = ModelKind(
    default="facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    variable="VIDWHEN_DETECTOR",
    setting="VIDWHEN_DETECTOR",
    files=("config.json", "preprocessor_config.json", WEIGHTS),
)
