"""The default checkpoint, and its files."""

from vidwhen.runtime.download import WEIGHTS, ModelKind

VOCABULARY = "tokenizer.model"
VARIABLE = "VIDWHEN_GEMMA"

GEMMA = ModelKind(
    default="google/embeddinggemma-2",
    revision="f9972ac22e696a105c482202646979e33e4b5a1e",
    variable=VARIABLE,
    setting=VARIABLE,
    files=("config.json", VOCABULARY, WEIGHTS),
)
