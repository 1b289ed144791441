"""Labels and their features, laid out on a model's grid."""

import hashlib
import threading
from collections import defaultdict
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
from vidwhen.features.sources import FeatureSource, for_each_labelled_video
from vidwhen.localize.trained.grid import Arrays, Grid
from vidwhen.localize.trained.sentence_features import SentenceFeatures
from vidwhen.localize.trained.word_vectors import WordVectors
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.text.tagging import Tagged
from vidwhen.training.disk_array import DiskArray

Tensors = dict[str, torch.Tensor]
Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class Sample:
    """One window of one example."""

    example: Example
    owner: int
    """The number of the example."""
    window: Timeline
    span: Span | None
    places: NDArray[np.float32]
    clips_at: int
    extra_at: dict[str, int]
    """Where the arrays on disk have its clips, and each of its grid's extra arrays."""


class GroundingDataset:
    """Every sample's arrays, with the large ones on disk. Close it to free its files."""

    def __init__(self, grid: Grid, scorer: ZeroShotLocalizer | None) -> None:
        self._grid, self._scorer, self._adding = grid, scorer, threading.Lock()
        self._clips, self._extra = DiskArray(), defaultdict[str, DiskArray](DiskArray)
        self._digests: list[bytes] = []
        self.samples: list[Sample] = []
        """In the order of their examples."""
        self.clip_width = 0

    def fill(
        self,
        examples: Sequence[Example],
        source: FeatureSource,
        vectors: WordVectors | SentenceFeatures,
        tags: Mapping[str, Tagged],
        progress: Progress,
    ) -> None:
        def add(video: VideoFeatures, numbers: list[int]) -> None:
            self._add_video(video, [examples[number] for number in numbers], numbers)

        for_each_labelled_video(examples, source, add, "Reading", progress)
        self.samples.sort(key=lambda sample: sample.owner)
        # Numbered in that order, since videos may have been read in any.
        seen: dict[int, int] = {}
        self.windows = np.array([seen.setdefault(s.clips_at, len(seen)) for s in self.samples])
        if isinstance(vectors, SentenceFeatures):
            ids, self.word_table = self._read_tokens(vectors, progress)
            sentences, tags = [[""] * int(count) for count in (ids > 0).sum(axis=1)], {}
        else:
            sentences = [self._grid.words_of(sample.example.text) for sample in self.samples]
            ids, self.word_table = self._embed_words(list(map(tuple, sentences)), vectors, progress)
        self._columns = self._describe_samples(sentences, tags) | {"word_ids": ids}

    def clips(self, numbers: Numbers, shared: bool = False) -> Tensors:
        """If `shared`, a window's clips are given once, unless its samples have proposals."""
        if shared and not self._extra:
            _, firsts, rows = np.unique(self.windows[numbers], True, True)
            return self.clips(numbers[firsts]) | {"video_rows": torch.from_numpy(rows)}
        clips = self._clips.take([self.samples[number].clips_at for number in numbers])
        return {"clips": torch.from_numpy(clips)} | self._take(numbers, "clip_mask", "places")

    def query(self, numbers: Numbers) -> Tensors:
        """Padded only to the longest of them."""
        longest = self._columns["word_mask"][numbers].sum(axis=1).max()
        names = ("word_ids", "word_mask", "letters", "kinds", "heads", "relations")
        query = {name: torch.from_numpy(self._columns[name][numbers, :longest]) for name in names}
        return query | {"words": torch.nn.functional.embedding(query["word_ids"], self.word_table)}

    def labelled(self, numbers: Numbers, shared: bool = False) -> Tensors:
        """Clips, query and target."""
        tensors = self.clips(numbers, shared) | self.query(numbers)
        tensors |= self._take(numbers, "span", "first", "last")
        for name, array in self._extra.items():
            places = [self.samples[number].extra_at[name] for number in numbers]
            tensors[name] = torch.from_numpy(array.take(places))
        return tensors

    def fingerprint(self) -> str:
        """Changes with any feature, word or label."""
        digest = hashlib.sha256(b"".join(sorted(self._digests)))
        for array in (*self._columns.values(), self.word_table.numpy()):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def close(self) -> None:
        for array in (self._clips, *self._extra.values()):
            array.close()

    def _take(self, numbers: Numbers, *names: str) -> Tensors:
        return {name: torch.from_numpy(self._columns[name][numbers]) for name in names}

    def _add_video(self, video: VideoFeatures, examples: list[Example], owners: list[int]) -> None:
        with self._adding:
            self.clip_width = self.clip_width or video.vectors.shape[1]
        check_video(video, examples, self.clip_width)
        stored: dict[float, tuple[NDArray[np.float32], int]] = {}
        for view in self._grid.views(video, examples, self._scorer):
            if (start := view.window.edges[0]) not in stored:
                arrays = self._grid.clip_arrays(video, view.window)
                stored[start] = arrays["places"], self._clips.add(arrays["clips"])
                self._digests.append(hashlib.sha256(arrays["clips"].data).digest())
            with self._adding:
                extra_at = {
                    name: self._extra[name].add(array) for name, array in view.extra.items()
                }
            whose = examples[view.number], owners[view.number]
            self.samples.append(Sample(*whose, view.window, view.span, *stored[start], extra_at))

    def _describe_samples(
        self, sentences: list[list[str]], tags: Mapping[str, Tagged]
    ) -> dict[str, NDArray[Any]]:
        grid, rows, of_text = self._grid, [], dict[str, Arrays]()
        for sample, words in zip(self.samples, sentences, strict=True):
            text, window = sample.example.text, sample.window
            span = window.edges[[0, 0]] if sample.span is None else sample.span
            first, last = window.clips_of((span[0], min(span[1], window.edges[-1])))
            if text not in of_text:
                of_text[text] = grid.word_arrays(words, tags.get(text))
            rows.append(
                of_text[text]
                | {"clip_mask": np.arange(grid.clips) < len(window)}
                | {"span": window.to_grid(span).astype(np.float32), "places": sample.places}
                | {"first": np.array(first, np.int64), "last": np.array(last, np.int64)}
            )
        return {name: np.stack([row[name] for row in rows]) for name in rows[0]}

    def _read_tokens(
        self, features: SentenceFeatures, progress: Progress
    ) -> tuple[NDArray[np.int64], torch.Tensor]:
        """As `_embed_words`."""
        texts, most = [sample.example.text for sample in self.samples], self._grid.words
        blocks, count = [0 * features.tokens(texts[0], 1)], 1
        ids: dict[str, NDArray[np.int64]] = {}
        with progress("Reading the sentences", len(set(texts))) as advance:
            for text in dict.fromkeys(texts):
                blocks.append(rows := features.tokens(text, most, blocks[0].shape[1]))
                ids[text] = np.pad(count + np.arange(len(rows)), (0, most - len(rows)))
                count += len(rows)
                advance(1)
        return np.array([ids[text] for text in texts]), torch.from_numpy(np.concatenate(blocks))

    def _embed_words(
        self, sentences: list[tuple[str, ...]], vectors: WordVectors, progress: Progress
    ) -> tuple[NDArray[np.int64], torch.Tensor]:
        """A table of vectors, and each sample's rows in it. Row 0 is the padding."""
        ids = np.zeros((len(sentences), self._grid.words), np.int64)
        rows: dict[object, int] = {"": 0}
        for row, words in zip(ids, sentences, strict=True):
            keys = [(words, n) for n in range(len(words))] if vectors.contextual else words
            row[: len(words)] = [rows.setdefault(key, len(rows)) for key in keys]
        if not vectors.contextual:
            return ids, torch.from_numpy(vectors(list(map(str, rows))))
        distinct, blocks = dict.fromkeys(sentences), [vectors([""])]
        with progress("Reading the sentences", len(distinct)) as advance:
            for words in distinct:
                blocks.append(vectors(words))
                advance(1)
        return ids, torch.from_numpy(np.concatenate(blocks))


class LastDataset:
    """Keeps the last dataset that it made, since an experiment's runs often need the same one."""

    def __init__(self) -> None:
        self._key: object = None
        self._dataset: GroundingDataset | None = None

    def filled(
        self,
        grid: Grid,
        scorer: ZeroShotLocalizer | None,
        examples: Sequence[Example],
        source: FeatureSource,
        vectors: WordVectors | SentenceFeatures,
        tags: Mapping[str, Tagged],
        progress: Progress,
    ) -> GroundingDataset:
        key = (grid, scorer, list(examples), source, vectors.spec, vectors.contextual, tags)
        if self._dataset is None or key != self._key:
            self.close()
            self._dataset = GroundingDataset(grid, scorer)
            self._dataset.fill(examples, source, vectors, tags, progress)
            self._key = key
        return self._dataset

    def close(self) -> None:
        if self._dataset:
            self._dataset.close()
        self._key = self._dataset = None


def check_width(video: VideoFeatures, example: Example, width: int) -> None:
    if video.vectors.shape[1] != width:
        raise VidwhenError(
            f"{example.video}: its features are {video.vectors.shape[1]} wide, and other "
            f"videos' are {width}. Extract them all in the same way."
        )


def check_video(video: VideoFeatures, examples: Sequence[Example], width: int) -> None:
    check_width(video, examples[0], width)
    for example in examples:
        if (start := max(start for start, _ in example.spans)) >= video.edges[-1]:
            raise VidwhenError(
                f"{example.video} ({example.place}): the label starts at {start:g} s, after "
                f"the video's end at {video.edges[-1]:g} s. Correct or remove that label."
            )
