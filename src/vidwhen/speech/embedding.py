"""Embedding sentences and passages, and doing without the model if it cannot be had."""

import os
import time
import tomllib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from importlib import resources
from typing import TYPE_CHECKING

import numpy as np

from vidwhen.core.cache import cache_folder
from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress
from vidwhen.encoders.gemma.cached import PASSAGE, QUERY, Vectors, embed_cached, unit
from vidwhen.encoders.gemma.source import VARIABLE
from vidwhen.speech.cues import Cue

if TYPE_CHECKING:
    from vidwhen.encoders.gemma.text import TextTower

BATCH = 32
"""This many passages are embedded, and kept, at a time."""
SWITCH = "VIDWHEN_SENTENCE_ENCODER"

_WIDTH = 256  # the model is trained so that its first dimensions do nearly as well as all
_CENTRING = 0.75
_RETRY_SECONDS = 300  # or each search of a server would wait for a network that is not there
_failures: dict[str | None, tuple[float, str]] = {}


class SentenceEncoder:
    """All of the model's vectors are alike, so what they have in common is taken away."""

    def __init__(self, tower: "TextTower") -> None:
        self.tower, self.id = tower, f"{tower.id}:{_WIDTH}"

    def sentence(self, text: str) -> tuple[Vectors, float]:
        """Its vector, and how far it leans from talk towards a description of a picture."""
        vector, (topic, said, seen, _) = _cut(self.tower.embed([QUERY + text]))[0], self._means
        leaning = float(vector @ unit(seen - (topic + said) / 2))
        return unit(vector - _CENTRING * topic), leaning

    def centred(self, passages: Vectors) -> Vectors:
        """Rounded as a library stores them, so that `find` and `search` give one score."""
        return unit(_cut(passages) - self._means[-1]).astype(np.float16).astype(np.float32)

    @cached_property
    def _means(self) -> list[Vectors]:
        text = resources.files(__package__).joinpath("background-1.toml").read_text("utf-8")
        banks = (QUERY, "topics"), (QUERY, "said"), (QUERY, "seen"), (PASSAGE, "said")
        texts = ([task + line for line in tomllib.loads(text)[kind]] for task, kind in banks)
        return [_cut(embed_cached(self.tower, bank)).mean(axis=0) for bank in texts]


def sentence_encoder(progress: Progress) -> SentenceEncoder | None:
    """None if it is switched off, or with a warning if it cannot be had."""
    if os.environ.get(SWITCH, "").lower() == "none":
        return None
    from vidwhen.encoders.gemma.load import load_text_tower  # loads ONNX Runtime

    choice = os.environ.get(VARIABLE)
    if choice not in _failures or time.monotonic() > _failures[choice][0]:
        try:
            return _encoder_of(load_text_tower(progress))
        except VidwhenError as error:
            _failures[choice] = time.monotonic() + _RETRY_SECONDS, str(error)
    warn(f"Speech is searched by its words only, not by its meaning. {_failures[choice][1]}")
    return None


def embed_passages(
    encoder: SentenceEncoder, digest: str, passages: Sequence[Cue], *, keep: bool = True
) -> Vectors:
    """Up to `BATCH` of one recording's."""
    texts = [PASSAGE + passage.text for passage in passages]
    return encoder.centred(embed_cached(encoder.tower, texts, cache_folder(digest), keep=keep))


def _cut(vectors: Vectors) -> Vectors:
    return unit(vectors[:, :_WIDTH])


_encoder_of = lru_cache(1)(SentenceEncoder)
