"""A video and a sentence as the arrays that a model takes, in training and in use alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.spans import Span
from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.text.tagging import Tagged
from vidwhen.text.words import lower_words

MAX_CLIPS, MAX_WORDS = 512, 256
LETTERS = 16
INPUTS = ("clips", "clip_mask", "words", "word_mask", "letters", "heads", "relations", "places")
"""The names of a graph's inputs. They are part of the model format."""

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class View:
    """A training sample: one of an example's spans, and a window in which to look for it."""

    number: int
    """Of the example, among those of its video."""
    window: Timeline
    span: Span | None
    """None for a window that lacks the moment."""
    extra: Arrays = field(default_factory=dict)
    """The grid's own inputs and targets."""


@dataclass(frozen=True)
class Grid(ABC):
    """A model's input layout: how a video is cut into windows of clips, and how many words fit."""

    name: ClassVar[str]
    """In the manifest."""
    extra_inputs: ClassVar[tuple[str, ...]] = ()
    """What the model takes beside clips and words."""

    clips: int
    """A window has at most this many, and is padded to it."""
    words: int

    def __post_init__(self) -> None:
        sizes_fit = self.clips in range(1, MAX_CLIPS + 1) and self.words in range(1, MAX_WORDS + 1)
        if not (sizes_fit and type(self.clips) is type(self.words) is int):
            raise ValueError("the grid's size is out of range")

    @classmethod
    @abstractmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self: ...

    def to_json(self) -> dict[str, Any]:
        return {"layout": self.name, "clips": self.clips, "words": self.words}

    @abstractmethod
    def views(
        self, video: VideoFeatures, examples: Sequence[Example], scorer: ZeroShotLocalizer | None
    ) -> Iterator[View]:
        """One video's training samples. There is a `scorer` for our encoder's features."""

    def trial_inputs(self, share: float) -> Arrays:
        """Random `extra_inputs`, to check an export, for a window with that share of real clips."""
        return {}

    def clip_arrays(self, video: VideoFeatures, window: Timeline) -> Arrays:
        clips = np.zeros((self.clips, video.vectors.shape[1]), np.float32)
        clips[: len(window)] = window.pool(video)
        places = np.zeros(self.clips, np.float32)
        middles = (window.edges[:-1] + window.edges[1:]) / 2
        places[: len(window)] = np.interp(middles, video.edges[[0, -1]], [0, 1])
        return {"clips": clips, "clip_mask": np.arange(self.clips) < len(window), "places": places}

    def words_of(self, sentence: str) -> list[str]:
        """Never none: a sentence without words is one unknown word."""
        return lower_words(sentence)[: self.words] or [""]

    def word_arrays(self, words: list[str], tagged: Tagged | None) -> Arrays:
        """All but the words' vectors."""
        letters = np.zeros((self.words, LETTERS), np.uint8)
        for row, word in zip(letters, words, strict=False):
            spelling = list(word.encode()[:LETTERS])
            row[: len(spelling)] = spelling
        kinds, heads, relations = np.zeros((3, self.words), np.int64)
        if tagged:
            count = min(len(tagged.kinds), self.words)
            kinds[:count], heads[:count] = tagged.kinds[:count], tagged.heads[:count]
            # A word whose head was cut off has none.
            relations[:count] = np.where(heads[:count] < count, tagged.relations[:count], 0)
        return {
            "word_mask": np.arange(self.words) < len(words),
            "letters": letters,
            "kinds": kinds,
            "heads": np.minimum(heads, len(words) - 1),
            "relations": relations,
        }


def seconds_shown(windows: Sequence[Timeline], span: Span) -> NDArray[np.float64]:
    """The seconds of the span in each window."""
    starts, ends = np.array([(window.edges[0], window.edges[-1]) for window in windows]).T
    return np.asarray(np.minimum(ends, span[1]) - np.maximum(starts, span[0]))


def best_window(shown: NDArray[np.float64], span: Span) -> int:
    best = np.flatnonzero(shown >= shown.max() - 1e-6)
    # Any window that shows it will do. Always the first would teach a position.
    return int(best[int(span[0] * 1000) % 997 % len(best)])
