"""Labels and their features, laid out on a model's grid."""

import hashlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress
from vidwhen.core.spans import Span
from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.datasets.tags import Tagged
from vidwhen.features.sources import FeatureSource, for_each_labelled_video
from vidwhen.localize.trained.grid import Grid
from vidwhen.localize.trained.vectors import WordVectors
from vidwhen.training.shelf import Shelf

Tensors = dict[str, torch.Tensor]
Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class Sample:
    """One true span of an example, in the window that shows it best."""

    example: Example
    window: Timeline
    span: Span
    place: int
    """Of the window's clips on the shelf."""


class Corpus:
    def __init__(
        self,
        examples: Sequence[Example],
        source: FeatureSource,
        grid: Grid,
        vectors: WordVectors,
        tags: Mapping[str, Tagged],
        shelf: Shelf,
        progress: Progress,
    ) -> None:
        self._shelf, self._grid, self._adding = shelf, grid, threading.Lock()
        self.clip_width = 0
        self._digests: list[bytes] = []
        by_example: list[list[Sample]] = [[] for _ in examples]

        def add(video: VideoFeatures, numbers: list[int]) -> None:
            with self._adding:
                own = self._lay_out(video, [examples[number] for number in numbers])
            for number, samples in zip(numbers, own, strict=True):
                by_example[number] = samples

        for_each_labelled_video(examples, source, add, "Reading", progress)
        self.samples = [sample for samples in by_example for sample in samples]
        self._places = np.array([sample.place for sample in self.samples])
        self._columns = self._describe_samples(vectors, tags)

    def __len__(self) -> int:
        return len(self.samples)

    def clips(self, numbers: Numbers) -> Tensors:
        clips = torch.from_numpy(self._shelf.take(self._places[numbers].tolist()))
        return {"clips": clips, "clip_mask": torch.from_numpy(self._columns["clip_mask"][numbers])}

    def query(self, numbers: Numbers) -> Tensors:
        """Padded only to the longest of them."""
        longest = self._columns["word_mask"][numbers].sum(axis=1).max()
        names = ("word_ids", "word_mask", "letters", "kinds", "heads", "relations")
        query = {name: torch.from_numpy(self._columns[name][numbers, :longest]) for name in names}
        return query | {"words": torch.nn.functional.embedding(query["word_ids"], self.word_table)}

    def target(self, numbers: Numbers) -> Tensors:
        return {n: torch.from_numpy(self._columns[n][numbers]) for n in ("span", "first", "last")}

    def fingerprint(self) -> str:
        """Changes with any feature, word or label."""
        digest = hashlib.sha256(b"".join(sorted(self._digests)))
        for array in (*self._columns.values(), self.word_table.numpy()):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def _lay_out(self, video: VideoFeatures, examples: list[Example]) -> list[list[Sample]]:
        self.clip_width = self.clip_width or video.vectors.shape[1]
        if video.vectors.shape[1] != self.clip_width:
            raise VidwhenError(
                f"{examples[0].video}: its features are {video.vectors.shape[1]} wide, and other "
                f"videos' are {self.clip_width}. Extract them all in the same way."
            )
        windows, places = self._grid.windows(video), dict[int, int]()
        bounds = np.array([window.edges[[0, -1]] for window in windows])

        def sample(example: Example, span: Span) -> Sample:
            if span[0] >= video.edges[-1]:
                raise VidwhenError(
                    f"{example.video} ({example.place}): the label starts at {span[0]:g} s, after "
                    f"the video's end at {video.edges[-1]:g} s. Correct or remove that label."
                )
            shown = np.minimum(bounds[:, 1], span[1]) - np.maximum(bounds[:, 0], span[0])
            best = np.flatnonzero(shown >= shown.max() - 1e-6)
            # Any window that shows it will do. Always the first would teach a position.
            number = int(best[int(span[0] * 1000) % 997 % len(best)])
            if number not in places:
                clips = self._grid.clip_arrays(video, windows[number])["clips"]
                places[number] = self._shelf.add(clips)
                self._digests.append(hashlib.sha256(clips.data).digest())
            return Sample(
                example, windows[number], (span[0], min(span[1], video.edges[-1])), places[number]
            )

        return [[sample(example, span) for span in example.spans] for example in examples]

    def _describe_samples(
        self, vectors: WordVectors, tags: Mapping[str, Tagged]
    ) -> dict[str, NDArray[Any]]:
        grid, rows, ids = self._grid, [], {"": 0}
        for sample in self.samples:
            text, window = sample.example.text, sample.window
            words = grid.words_of(text)
            word_ids = np.zeros(grid.words, np.int64)
            word_ids[: len(words)] = [ids.setdefault(word, len(ids)) for word in words]
            first, last = window.clips_of(sample.span)
            rows.append(
                grid.word_arrays(words, tags.get(text))
                | {"word_ids": word_ids, "clip_mask": np.arange(grid.clips) < len(window)}
                | {"span": window.to_grid(sample.span).astype(np.float32)}
                | {"first": np.array(first, np.int64), "last": np.array(last, np.int64)}
            )
        self.word_table = torch.from_numpy(vectors(list(ids)))
        return {name: np.stack([row[name] for row in rows]) for name in rows[0]}
