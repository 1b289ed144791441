"""A video and a sentence as the arrays that a model takes, in training and in use alike."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.text.tagging import Tagged
from vidwhen.text.words import lower_words

MAX_CLIPS, MAX_WORDS = 512, 256
LETTERS = 16

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Grid:
    clips: int
    """A window has at most this many, and is padded to it."""
    words: int
    clip_seconds: float
    """The shortest clip. A short video has fewer clips, not shorter ones."""
    window_seconds: float | None
    """Longer videos are read in windows that overlap by half. None reads any video whole."""
    anchored: bool = False
    """Whether clips and windows are those of an `Anchor` instead."""

    def __post_init__(self) -> None:
        sizes_fit = self.clips in range(1, MAX_CLIPS + 1) and self.words in range(1, MAX_WORDS + 1)
        window = math.inf if self.window_seconds is None else self.window_seconds
        whole = type(self.clips) is type(self.words) is int and type(self.anchored) is bool
        if not (
            whole and sizes_fit and 0 < float(self.clip_seconds) < math.inf and float(window) >= 1
        ):
            raise ValueError("the grid's size is out of range")

    def windows(self, video: VideoFeatures) -> list[Timeline]:
        start, end = video.edges[[0, -1]].tolist()
        length = min(end - start, self.window_seconds or math.inf)
        clips = min(max(round(length / self.clip_seconds), 1), self.clips)
        starts = np.linspace(
            start, end - length, math.ceil(2 * (end - start - length) / length) + 1
        )
        return [Timeline.even(first, min(first + length, end), clips) for first in starts]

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
