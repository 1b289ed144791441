"""Telling from a sentence's embedding what type of event it means.

The encoder sees single frames, in which sitting down and standing up look the same. So a change is
known by what differs between before and after, and the type of event says what that is.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_archive
from vidwhen.encoders.base import Embedding, Encoder
from vidwhen.text.words import lower_words

THING, VACANCY = "thing", "vacancy"

_SURE_OF_A_CHANGE = 0.5  # the wrong change looks for the opposite, which is worse than none
_SENTENCE_SCALE, _LAST_WORD_SCALE = 4, 0.7


@dataclass(frozen=True)
class Event:
    """A type of event. Its file says what the fields mean."""

    name: str
    descent: int = 0
    presence: int = 0
    addition: int = 0
    trend: int = 0
    light: int = 0
    seconds: float = 1.8
    state: Embedding | None = field(default=None, compare=False)
    """What a frame shows after it, less what one shows before."""

    @property
    def is_change(self) -> bool:
        return any((self.descent, self.presence, self.addition, self.trend, self.light))

    @property
    def traits(self) -> set[str]:
        """Of a search for it in a take. A weight may apply to one of them alone."""
        traits = {
            THING: self.name in (THING, VACANCY),
            "motion": self.name == "movement" or self.is_change,
            "change": self.is_change,
            "posture": self.descent and self.state is not None,
            "light": self.light,
        }
        return {"take", self.name, *(trait for trait, holds in traits.items() if holds)}


class EventTypes:
    """Those of one file, with the probe that tells them apart."""

    def __init__(self, name: str) -> None:
        types = read_types(name)["types"]
        arrays = read_archive(probe_path(name), ["weights", "biases", "mean_word", "states"])
        self._weights, self._biases, self._mean_word, states = (a.astype("f4") for a in arrays)
        self._events = [
            Event(
                name,
                **{key: value for key, value in fields.items() if not isinstance(value, list)},
                state=state if "after" in fields else None,
            )
            for (name, fields), state in zip(types.items(), states, strict=True)
        ]

    def __getitem__(self, name: str) -> Event:
        return next(event for event in self._events if event.name == name)

    def of(self, sentence: str, encoder: Encoder) -> Event:
        words = lower_words(sentence) or [sentence]
        inputs = probe_inputs(encoder.embed_text(sentence), words, encoder, self._mean_word)
        logits = self._weights @ inputs + self._biases
        odds = np.exp(logits - logits.max())
        ranked = ((self._events[n], odds[n] / odds.sum()) for n in map(int, np.argsort(-logits)))
        return next(e for e, chance in ranked if chance >= _SURE_OF_A_CHANGE or not e.is_change)


event_types = cache(EventTypes)


def probe_inputs(
    sentence: Embedding, words: Sequence[str], encoder: Encoder, mean_word: Embedding
) -> NDArray[np.float32]:
    """The sentence alone hardly tells "enters" from "leaves". The last word may be "in" or "up"."""
    vectors = encoder.embed_words(words) - mean_word
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    parts = _SENTENCE_SCALE * sentence, vectors.sum(axis=0), _LAST_WORD_SCALE * vectors[-1]
    return np.concatenate(parts, dtype=np.float32)


def read_types(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


def probe_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.npz")
