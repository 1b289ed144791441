"""The default sentence encoder, and the files of its checkpoint."""

import os

from vidwhen.runtime.download import WEIGHTS, ModelKind

VOCABULARY = "sentencepiece.bpe.model"
VARIABLE = "VIDWHEN_SENTENCE_ENCODER"

SENTENCE_ENCODER = ModelKind(
    default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    variable=VARIABLE,
    setting=VARIABLE,
    files=("config.json", VOCABULARY, WEIGHTS),
)


def is_switched_off() -> bool:
    return os.environ.get(VARIABLE, "").lower() == "none"
