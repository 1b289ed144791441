"""Running a model folder."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.sentence import quote
from vidwhen.core.spans import suppress_overlaps
from vidwhen.core.text_files import read_text
from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.load import load_encoder
from vidwhen.localize.base import Locate, ScoredSpan
from vidwhen.localize.trained.grid import Arrays
from vidwhen.localize.trained.manifest import GRAPH, MANIFEST, SENTENCES, ModelManifest, damaged
from vidwhen.localize.trained.residual import AnchoredSearch
from vidwhen.localize.trained.word_vectors import EncoderWords, WordTable, WordVectors
from vidwhen.localize.zero_shot.boundaries import Floats
from vidwhen.localize.zero_shot.query_bank import query_bank
from vidwhen.localize.zero_shot.relevance import RelevanceScorer
from vidwhen.runtime.onnx import Session
from vidwhen.text.tagging import find_tagger, tag_sentences
from vidwhen.text.words import split_words

_SPANS_A_WINDOW = 10  # some are dropped as cut short, and the best must not depend on `top`


class TrainedModel:
    """A `Localizer`. `encoder` says where the model's encoder is, if not where it was."""

    def __init__(
        self,
        folder: Path,
        encoder: str | os.PathLike[str] | None = None,
        progress: Progress = silent,
    ) -> None:
        self.folder, self.manifest = folder, ModelManifest.read(folder)
        features, words = self.manifest.features.origin, self.manifest.words
        self.encoder: Encoder | None = None
        self._words: WordVectors
        if origin := next((own for own in (features, words) if own.encoder_id), None):
            self.encoder = load_encoder(encoder or origin.name, progress)
            if self.encoder.info.id != origin.encoder_id:
                raise VidwhenError(
                    f"{folder}: was trained with other weights than {self.encoder.info.name} "
                    f"has. Name its encoder, {origin.name}, with --encoder."
                )
        if self.encoder and words.encoder_id:
            self._words = EncoderWords(self.encoder)
        else:
            self._words = WordTable.load(folder, words.name)
        self._tagger = find_tagger() if self.manifest.parsed else None
        if self.manifest.parsed and not (self._tagger and self._tagger.parses):
            warn(f"{folder}: was trained on parsed sentences, and does worse without spaCy.")
        try:
            self._session = Session(folder / GRAPH, on_cpu=True)
        except Exception as error:  # ONNX Runtime's errors have no closer common base
            raise damaged(folder, f"{GRAPH} does not load") from error
        grid, shapes = self.manifest.grid, self._session.shapes
        stated = {"clips": (grid.clips, self.manifest.features.width)}
        stated["words"] = (grid.words, self.manifest.word_width)
        sizes = (zip(shapes.get(name, [1])[1:], own, strict=False) for name, own in stated.items())
        differ = any(isinstance(a, int) and a != b for pairs in sizes for a, b in pairs)
        if (
            differ
            or grid.anchored != ("proposals" in shapes)
            or (grid.anchored and not self.encoder)
        ):
            raise damaged(folder, f"{MANIFEST} does not describe {GRAPH}")

    def __call__(self, video: VideoFeatures) -> Locate:
        if (width := video.vectors.shape[1]) != self.manifest.features.width:
            raise VidwhenError(
                f"{self.folder}: takes features {self.manifest.features.width} wide, and some "
                f"video's are {width} wide. Extract them all in the same way."
            )
        grid = self.manifest.grid
        if grid.anchored:
            search, calibration = self._anchored(video), self.manifest.calibration
            return lambda sentence, top: search.locate(*self._ask(sentence), top, calibration)
        windows = [(window, grid.clip_arrays(video, window)) for window in grid.windows(video)]

        def locate(sentence: str, top: int) -> list[ScoredSpan]:
            query, relevance = self.query_arrays(sentence), self._presence(sentence)
            found = []
            for window, clips in windows:
                own = self.locate_in(window, clips | query, max(top, _SPANS_A_WINDOW))
                if len(windows) > 1:
                    own = _uncut(own, window, video)
                if relevance and own:
                    # A model's chances are relative to its window. This score is absolute.
                    scores = relevance.scores(video, [(span.start, span.end) for span in own])
                    own = [ScoredSpan(f.start, f.end, s) for f, s in zip(own, scores, strict=True)]
                found += own
            found.sort(key=lambda span: -span.score)
            spans = np.array([(span.start, span.end) for span in found])
            return [found[i] for i in suppress_overlaps(spans, self.manifest.decoding.nms, top)]

        return locate

    def evidence(self, video: VideoFeatures) -> Callable[[str, int], tuple[Floats, Floats]]:
        """Like calling an anchored model, but each span comes with what its score would weigh."""
        search = self._anchored(video)
        return lambda sentence, top: search.evidence(*self._ask(sentence), top)

    def summary(self) -> dict[str, Any]:
        """What a result should say of the model behind it."""
        training, features = self.manifest.training, self.manifest.features
        return {"features": features.origin.name, "width": features.width} | {
            name: training.get(name) for name in ("backbone", "methods", "seed", "protocol")
        }

    def training_sentences(self) -> dict[str, int]:
        """With how often each occurred."""
        try:
            counts = json.loads(read_text(self.folder / SENTENCES))
            return {str(sentence): int(count) for sentence, count in counts.items()}
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise damaged(self.folder, f"{SENTENCES} cannot be read") from error

    def query_arrays(self, sentence: str) -> Arrays:
        grid = self.manifest.grid
        if len(split_words(sentence)) > grid.words:
            warn(f"{self.folder} reads only the first {grid.words} words of a longer sentence.")
        words = grid.words_of(sentence)
        tagged = tag_sentences([sentence], self._tagger)[sentence] if self._tagger else None
        vectors = np.zeros((grid.words, self.manifest.word_width), np.float32)
        vectors[: len(words)] = self._words(words)
        if words != [""] and not vectors.any():
            warn(f"{self.folder} knows none of the words of {quote(sentence)}.")
        return grid.word_arrays(words, tagged) | {"words": vectors}

    def locate_in(self, window: Timeline, arrays: Arrays, top: int) -> list[ScoredSpan]:
        spans, scores = self._run(arrays)
        seconds, chances = self.manifest.decoding.rank(window, spans, scores, top)
        return [
            ScoredSpan(span[0], span[1], chance)
            for span, chance in zip(seconds.tolist(), chances.tolist(), strict=True)
        ]

    def _run(self, arrays: Arrays) -> list[NDArray[np.float32]]:
        inputs = {name: arrays[name][None] for name in self._session.shapes}
        return [output[0] for output in self._session.run(**inputs)]

    def _anchored(self, video: VideoFeatures) -> AnchoredSearch:
        assert self.encoder
        return AnchoredSearch(
            video, query_bank(self.encoder), self.manifest.grid, lambda a: self._run(a)[1]
        )

    def _ask(self, sentence: str) -> tuple[NDArray[np.float32], Arrays]:
        assert self.encoder
        return self.encoder.embed_text(sentence), self.query_arrays(sentence)

    def _presence(self, sentence: str) -> RelevanceScorer | None:
        if self.encoder and self.manifest.features.origin.encoder_id:
            return RelevanceScorer(self.encoder.embed_text(sentence), query_bank(self.encoder))
        return None


def _uncut(found: list[ScoredSpan], window: Timeline, video: VideoFeatures) -> list[ScoredSpan]:
    """Without spans that the window may have cut short, which a neighbour sees whole."""
    inner = [
        edge for edge in window.edges[[0, -1]] if np.abs(video.edges[[0, -1]] - edge).min() > 1e-6
    ]
    half = (window.edges[-1] - window.edges[0]) / 2
    whole = [f for f in found if f.end - f.start > half or not {f.start, f.end} & set(inner)]
    return whole or found[-1:]
