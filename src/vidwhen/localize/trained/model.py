"""Running a model folder."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.blocks import Block
from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress
from vidwhen.core.sentence import quote
from vidwhen.core.text_files import read_bytes
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.features.encoded import require_encoder
from vidwhen.localize.base import Locate, ScoredSpan
from vidwhen.localize.trained.grid import INPUTS, Arrays
from vidwhen.localize.trained.manifest import GRAPH, MANIFEST, SENTENCES, ModelManifest, damaged
from vidwhen.localize.trained.private import beside
from vidwhen.localize.trained.sentence_features import PRECOMPUTED, SentenceFeatures
from vidwhen.localize.trained.taught import TaughtName
from vidwhen.localize.trained.word_vectors import EncoderWords, WordTable, WordVectors
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.runtime.onnx import Session
from vidwhen.text.tagging import find_tagger, tag_sentences
from vidwhen.text.words import split_words


class TrainedModel(ABC):
    """A `Localizer` from a model folder. `open_model` picks the subclass for its grid."""

    def __init__(
        self,
        folder: Path,
        manifest: ModelManifest,
        choice: str | os.PathLike[str] | None,
        progress: Progress,
    ) -> None:
        self.folder, self.manifest, words = folder, manifest, manifest.words
        self.progress = progress
        spec = next((spec for spec in (manifest.features.spec, words) if spec.encoder_id), None)
        encoder = require_encoder(spec, choice, folder, progress) if spec else None
        self.scorer: ZeroShotLocalizer | None = None
        """The zero-shot localizer as it was when the model was trained."""
        if encoder and manifest.scorer:
            self.scorer = ZeroShotLocalizer(encoder, manifest.scorer, progress)
        self._words: WordVectors | SentenceFeatures
        if words == PRECOMPUTED:
            self._words = SentenceFeatures()
        elif encoder and words.encoder_id:
            self._words = EncoderWords(encoder, manifest.contextual)
        else:
            self._words = WordTable.load(folder, words.name)
        self._tagger = find_tagger() if self.manifest.parsed else None
        if self.manifest.parsed and not (self._tagger and self._tagger.parses):
            warn(f"{folder}: was trained on parsed sentences, and does worse without spaCy.")
        try:
            self._session = Session(folder / GRAPH, on_cpu=True)
        except Exception as error:  # ONNX Runtime's errors have no closer common base
            raise damaged(folder, f"{GRAPH} does not load") from error
        if not self._describes_graph():
            raise damaged(folder, f"{MANIFEST} does not describe {GRAPH}")

    def use_sentence_features(self, folder: Path, examples: Sequence[Example]) -> None:
        if not isinstance(self._words, SentenceFeatures):
            raise VidwhenError(f"{self.folder}: reads words itself. Leave out --text-features.")
        self._words = SentenceFeatures(folder, examples)

    def prepare(self, video: VideoFeatures, blocks: Sequence[Block] = ()) -> Locate:
        if (width := video.vectors.shape[1]) != self.manifest.features.width:
            raise VidwhenError(
                f"{self.folder}: takes features {self.manifest.features.width} wide, and some "
                f"video's are {width} wide. Extract them all in the same way."
            )
        if not self.manifest.taught:
            return self._prepare(video, blocks)

        @cache
        def prepared(localizer: Self | ZeroShotLocalizer) -> Locate:
            return (self._prepare if localizer is self else localizer.prepare)(video, blocks)

        def locate(sentence: str, top: int) -> list[ScoredSpan]:
            def unnamed() -> list[ScoredSpan]:
                return prepared(self.localizer_for(sentence))(sentence, top)

            name = self.name_for(sentence)
            return name.locate(video, top, unnamed) if name else unnamed()

        return locate

    def name_for(self, sentence: str) -> TaughtName | None:
        return self.manifest.taught.name_for(sentence) if self.manifest.taught else None

    def localizer_for(self, sentence: str) -> Self | ZeroShotLocalizer:
        """The model itself for a sentence like those that it was trained on, or else its scorer.

        A name has the scorer too, for footage that its detector does not know.
        """
        taught, scorer = self.manifest.taught, self.scorer
        if taught and scorer and (taught.name_for(sentence) or not taught.covers(sentence, scorer)):
            return scorer
        return self

    @abstractmethod
    def _prepare(self, video: VideoFeatures, blocks: Sequence[Block]) -> Locate: ...

    def summary(self) -> dict[str, Any]:
        """What a result should say of the model behind it."""
        training, features = self.manifest.training, self.manifest.features
        return {"features": features.spec.name, "width": features.width} | {
            name: training.get(name) for name in ("backbone", "methods", "seed", "protocol")
        }

    def training_sentences(self) -> dict[str, int] | None:
        """With how often each occurred. None if the model has been shared without them."""
        places = self.folder / SENTENCES, beside(self.folder, SENTENCES)
        if (path := next(filter(Path.exists, places), None)) is None:
            return None
        try:
            counts = json.loads(read_bytes(path))
            return {str(sentence): int(count) for sentence, count in counts.items()}
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise damaged(self.folder, f"{SENTENCES} cannot be read") from error

    def query_arrays(self, sentence: str) -> Arrays:
        grid = self.manifest.grid
        if isinstance(self._words, SentenceFeatures):
            return self._words.query_arrays(sentence, grid, self.manifest.word_width)
        if len(split_words(sentence)) > grid.words:
            warn(f"{self.folder} reads only the first {grid.words} words of a longer sentence.")
        words = grid.words_of(sentence)
        tagged = tag_sentences([sentence], self._tagger)[sentence] if self._tagger else None
        vectors = np.zeros((grid.words, self.manifest.word_width), np.float32)
        vectors[: len(words)] = self._words(words)
        if words != [""] and not vectors.any():
            warn(f"{self.folder} knows none of the words of {quote(sentence)}.")
        return grid.word_arrays(words, tagged) | {"words": vectors}

    def run(self, arrays: Arrays) -> list[NDArray[np.float32]]:
        """One window's candidate spans, and their scores."""
        inputs = {name: arrays[name][None] for name in self._session.shapes}
        return [output[0] for output in self._session.run(**inputs)]

    def _input_shapes(self) -> dict[str, tuple[int, ...]]:
        grid = self.manifest.grid
        return {
            "clips": (grid.clips, self.manifest.features.width),
            "words": (grid.words, self.manifest.word_width),
        }

    def _describes_graph(self) -> bool:
        shapes, stated = self._session.shapes, self._input_shapes()
        sizes = (zip(shapes.get(n, [1])[1:], stated[n], strict=False) for n in stated)
        extra = shapes.keys() - set(INPUTS)
        return extra == set(self.manifest.grid.extra_inputs) and not any(
            isinstance(a, int) and a != b for pairs in sizes for a, b in pairs
        )
