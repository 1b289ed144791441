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

# The model is trained so that its first dimensions do nearly as well as all.
_WIDTH, _LEANING_WIDTH = 512, 256
_ASKED, _SAID = QUERY + "{}", PASSAGE + "{}"
_AS_A_STORY = QUERY + "someone tells a story about {}"  # speakers seldom name their topic
_KINDS = "topics", "said", "seen"
_CENTRING = 0.75
_RETRY_SECONDS = 300  # or each search of a server would wait for a network that is not there
_failures: dict[str | None, tuple[float, str]] = {}


class SentenceEncoder:
    """All of the model's vectors are alike, so what they have in common is taken away."""

    def __init__(self, tower: "TextTower") -> None:
        self.tower, self.id = tower, f"{tower.id}:{_WIDTH}"

    def sentence(self, text: str, *, is_topic: bool = False) -> tuple[Vectors, float]:
        """Its vector, and how far it leans from talk towards a description of a picture."""
        forms = [_ASKED, _AS_A_STORY] if is_topic else [_ASKED]
        vectors = self.tower.embed([form.format(text) for form in forms])
        usual = [self._mean(form, "topics") for form in forms]
        topic, said, seen = (self._mean(_ASKED, kind, _LEANING_WIDTH) for kind in _KINDS)
        leaning = float(_cut(vectors, _LEANING_WIDTH)[0] @ unit(seen - (topic + said) / 2))
        return unit((_cut(vectors) - _CENTRING * np.array(usual)).mean(axis=0)), leaning

    def centred(self, passages: Vectors) -> Vectors:
        """Rounded as a library stores them, so that `find` and `search` give one score."""
        usual = self._mean(_SAID, "said")
        return unit(_cut(passages) - usual).astype(np.float16).astype(np.float32)

    def _mean(self, form: str, kind: str, width: int = _WIDTH) -> Vectors:
        return np.asarray(_cut(self._banks[form, kind], width).mean(axis=0))

    @cached_property
    def _banks(self) -> dict[tuple[str, str], Vectors]:
        lines = tomllib.loads(
            resources.files(__package__).joinpath("background-1.toml").read_text("utf-8")
        )
        banks = [*((_ASKED, kind) for kind in _KINDS), (_AS_A_STORY, "topics"), (_SAID, "said")]
        return {
            (form, kind): embed_cached(self.tower, list(map(form.format, lines[kind])))
            for form, kind in banks
        }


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


def _cut(vectors: Vectors, width: int = _WIDTH) -> Vectors:
    return unit(vectors[:, :width])


_encoder_of = lru_cache(1)(SentenceEncoder)
