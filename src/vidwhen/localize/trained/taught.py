"""What a model was taught: its names, and which other sentences its network answers.

Any other sentence goes to the zero-shot localizer, so teaching cannot spoil it.
"""

import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_archive
from vidwhen.core.sentence import plain_sentence
from vidwhen.core.spans import Span
from vidwhen.core.video import VideoFeatures
from vidwhen.features.spec import FeatureSpec
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.trained.detector import CONTEXT, Detector
from vidwhen.localize.trained.private import sentence_digest
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.text.words import lower_words

TAUGHT = "taught.npz"
_ARTICLES = frozenset({"a", "an", "the"})

Vectors = NDArray[np.float32]
Arrays = dict[str, Vectors]


def name_key(sentence: str) -> str:
    """The same for spellings that differ in letter case, punctuation or articles."""
    plain = plain_sentence(sentence)
    words = lower_words(plain)
    # A last "a" is no article: "camera A" is not "camera".
    return " ".join([w for w in words[:-1] if w not in _ARTICLES] + words[-1:]) or plain


@dataclass(frozen=True)
class Neighbourhood:
    """The unit vectors that are like those seen in training."""

    prototypes: Vectors
    least_similarity: float

    def holds(self, vectors: Vectors) -> NDArray[np.bool_]:
        return np.asarray((vectors @ self.prototypes.T).max(axis=-1) >= self.least_similarity)


@dataclass(frozen=True)
class TaughtName:
    """A sentence with a detector of its own."""

    text: str
    coarse: Detector
    """Of the features that the model's quality gives."""
    close: Detector | None
    """Of denser ones, if those did better."""
    footage: Neighbourhood
    """A detector knows nothing of other footage, where the zero-shot localizer answers."""

    def locate(
        self,
        video: VideoFeatures,
        top: int,
        untaught: Callable[[], list[ScoredSpan]],
        detect: Callable[[], list[ScoredSpan]] | None = None,
    ) -> list[ScoredSpan]:
        """`detect` may run either detector, on features that reach beyond `video`."""
        known = np.diff(video.edges) * self.footage.holds(video.vectors)
        running = np.concatenate([[0], np.cumsum(known)])

        def is_known(span: ScoredSpan) -> bool:
            before, after = np.interp((span.start, span.end), video.edges, running)
            return bool(after - before > (span.end - span.start) / 2)

        found, guesses = [], []
        if known.any():
            spans = detect() if detect else self.coarse.spans(video)
            guesses = _within(spans, (video.edges[0], video.edges[-1]))
            found = list(filter(is_known, guesses))
        if not known.all():
            found += [span for span in untaught() if not is_known(span)]
        return sorted(found or guesses or untaught(), key=lambda span: -span.score)[:top]

    def query_vector(self) -> Vectors:
        """Its product with a frame is highest in known footage, where the name is true."""
        prototypes = self.footage.prototypes
        alike = np.linalg.lstsq(prototypes, np.ones(len(prototypes)), rcond=1e-2)[0]
        parts = self.coarse.weights[1:-1].sum(axis=0), alike
        return np.asarray(sum(part / (np.linalg.norm(part) + 1e-9) for part in parts), np.float32)


def _within(spans: Sequence[ScoredSpan], searched: Span) -> list[ScoredSpan]:
    """Cut to what is searched. A sliver of an occurrence outside it is none of its own."""
    first, last = map(float, searched)
    cut = ((span, max(span.start, first), min(span.end, last)) for span in spans)
    return [
        replace(span, start=start, end=end)
        for span, start, end in cut
        if end - start >= min((span.end - span.start) / 2, 1, last - first)
    ]


@dataclass(frozen=True)
class Taught:
    """Empty, it leaves every sentence to the zero-shot localizer."""

    names: tuple[TaughtName, ...] = ()
    close_features: FeatureSpec | None = None
    """What the names' close detectors read."""
    sentences: frozenset[str] = frozenset()
    """The keys of those that the network was trained on."""
    similar: Neighbourhood | None = None
    """The other sentences that it answers, if it was trained on a wide range."""

    def name_for(self, sentence: str) -> TaughtName | None:
        key = name_key(sentence)
        return next((name for name in self.names if name_key(name.text) == key), None)

    def covers(self, sentence: str, scorer: ZeroShotLocalizer) -> bool:
        key = name_key(sentence)  # released models hold keys, and later ones their digests
        return not self.sentences.isdisjoint([key, sentence_digest(key)]) or bool(
            self.similar and self.similar.holds(sentence_direction(sentence, scorer))
        )

    def write(self, folder: Path) -> dict[str, Any]:
        """Saves the arrays, and returns the rest for the manifest."""
        arrays: dict[str, Any] = {"sentences": np.array(sorted(self.sentences), np.str_)}

        def store(array: Vectors) -> str:
            arrays[key := f"array{len(arrays)}"] = array
            return key

        def detector(fitted: Detector) -> dict[str, Any]:
            lengths = {"shortest": fitted.shortest, "usual": fitted.usual}
            return {"weights": store(fitted.weights), "bias": fitted.bias} | lengths

        def neighbourhood(near: Neighbourhood) -> dict[str, Any]:
            return {"prototypes": store(near.prototypes), "least_similarity": near.least_similarity}

        names = [
            {"text": name.text, "footage": neighbourhood(name.footage)}
            | {"coarse": detector(name.coarse), "close": name.close and detector(name.close)}
            for name in self.names
        ]
        similar = self.similar and neighbourhood(self.similar)
        np.savez(folder / TAUGHT, **arrays)
        close_features = self.close_features and self.close_features.to_json()
        return {"names": names, "close_features": close_features, "similar": similar}

    @classmethod
    def read(cls, folder: Path, fields: Mapping[str, Any], width: int) -> "Taught":
        """Raises what a faulty JSON document would."""

        def load(key: str) -> Any:
            try:
                return read_archive(folder / TAUGHT, [key])[0]
            except (zipfile.BadZipFile, EOFError) as error:
                raise ValueError(f"{TAUGHT} is no archive") from error

        def vectors(key: str, rows: int | None = None) -> Vectors:
            array = np.asarray(load(key), np.float32)
            if array.shape != (rows or max(len(array), 1), width):
                raise ValueError("an array has the wrong shape")
            return array

        def detector(stored: Mapping[str, Any]) -> Detector:
            bias, shortest, usual = (float(stored[key]) for key in ("bias", "shortest", "usual"))
            if not (abs(bias) < 1e9 and 0 < shortest <= usual < 1e9):
                raise ValueError("a detector's numbers are out of range")
            return Detector(vectors(stored["weights"], len(CONTEXT)), bias, shortest, usual)

        def neighbourhood(stored: Mapping[str, Any]) -> Neighbourhood:
            return Neighbourhood(vectors(stored["prototypes"]), float(stored["least_similarity"]))

        close, similar = fields["close_features"], fields["similar"]
        names = tuple(
            TaughtName(
                str(name["text"]),
                detector(name["coarse"]),
                detector(name["close"]) if name["close"] else None,
                neighbourhood(name["footage"]),
            )
            for name in fields["names"]
        )
        return cls(
            names,
            FeatureSpec.from_json(close) if close else None,
            frozenset(load("sentences").tolist()),
            neighbourhood(similar) if similar else None,
        )


def sentence_direction(sentence: str, scorer: ZeroShotLocalizer) -> Vectors:
    """Its embedding, without what all sentences share."""
    centred = scorer.encoder.embed_text(sentence) - scorer.bank.mean(axis=0)
    return np.asarray(centred / np.linalg.norm(centred))
