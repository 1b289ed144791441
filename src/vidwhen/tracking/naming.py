"""What a track is, and whether it is what a user's words ask for.

A track's crops are set against every kind in `kinds.toml`, after taking off what the empty
background would score. The detector's name adds to its kind and its group. So does being asked for,
because the encoder confuses look-alikes, and a user knows better what visits a camera.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.progress import Progress, silent
from vidwhen.core.track import Track
from vidwhen.encoders.banks import embedded_once
from vidwhen.encoders.base import Encoder
from vidwhen.tracking.kinds import (
    COLOURED,
    COLOURS,
    KIND_WORDS,
    KINDS,
    NOTHING,
    PEOPLE,
    Wanted,
    read_wanted,
    with_article,
)

Vectors = NDArray[np.float32]

_PROMPT = "a photo of {}"
_GROUPS = np.array([kind.group for kind in KINDS])


@dataclass(frozen=True)
class NamingParams:
    """The weights of the evidence. They add up to logits."""

    sharpness: float = 100
    """Logits for a difference of 1 in cosine."""
    background: float = 0.4
    """The share of the background's own similarity that is taken off."""
    detected_group: float = 4
    """For the group of the detector's name, if it is quite sure."""
    detected_kind: float = 2
    """For that name itself, besides."""
    asked: float = 2
    """For a kind that the user names, against the rest of its group."""
    detail: float = 1
    """How far further words must raise the similarity above that of the bare noun."""


class Namer:
    """Names tracks whose crops were embedded by this encoder."""

    def __init__(
        self, encoder: Encoder, progress: Progress = silent, params: NamingParams | None = None
    ) -> None:
        self._encoder, self._params = encoder, params or NamingParams()
        coloured = [form.format(colour) for form in COLOURED.values() for colour in COLOURS]
        phrases = [*(kind.phrase for kind in KINDS), *PEOPLE, *coloured]
        bank = embedded_once(encoder, list(map(_PROMPT.format, phrases)), "names", progress)
        self._kinds, self._people, rest = np.split(bank, np.cumsum([len(KINDS), len(PEOPLE)]))
        self._colours = dict(zip(COLOURED, np.split(rest, len(COLOURED)), strict=True))

    def kinds(self, tracks: Sequence[Track]) -> Floats:
        """[tracks, `KINDS`] the chance of each, when nothing in particular is asked for."""
        return _softmax(self._logits(tracks, self._looks(tracks), self._kinds, _GROUPS))

    def scores(self, tracks: Sequence[Track], texts: Sequence[str]) -> Floats:
        """[tracks, texts] the chance that each is such a thing. From 0.5 it is taken for one."""
        looks, asked = self._looks(tracks), [read_wanted(text) for text in texts]
        unlisted = [*{wanted.text: None for each in asked for wanted in each if not wanted.kinds}]
        names = np.vstack([self._kinds, *map(self._embed, unlisted)])
        nearest = (names @ self._kinds[_GROUPS != NOTHING].T).argmax(axis=1)
        groups = np.concatenate([_GROUPS, _GROUPS[nearest[len(KINDS) :]]])

        def places(wanted: Wanted) -> list[int]:
            return sorted(wanted.kinds) or [len(KINDS) + unlisted.index(wanted.text)]

        logits = self._logits(tracks, looks, names, groups)
        favoured = sorted({place for each in asked for w in each for place in places(w)})
        logits[:, favoured] += self._params.asked
        chances, scores = _softmax(logits), np.zeros((len(tracks), len(texts)))
        for column, each in zip(scores.T, asked, strict=True):
            for wanted in each:
                column += chances[:, places(wanted)].sum(axis=1) * self._details(looks, wanted)
        return np.minimum(scores, 1)

    def _looks(self, tracks: Sequence[Track]) -> Vectors:
        looks = np.zeros((len(tracks), self._kinds.shape[1]), np.float32)
        for look, track in zip(looks, tracks, strict=True):
            look[:] = appearance(track)
            if len(track.backgrounds):
                look -= self._params.background * track.backgrounds[0]
        return looks * np.float32(self._params.sharpness)

    def _logits(
        self, tracks: Sequence[Track], looks: Vectors, names: Vectors, groups: NDArray[np.str_]
    ) -> Floats:
        logits = (looks @ names.T).astype(np.float64)
        for row, track in zip(logits, tracks, strict=True):
            if (place := KIND_WORDS.get(track.name)) is not None:
                row[groups == groups[place]] += self._params.detected_group * track.score
                row[place] += self._params.detected_kind * track.score
        return logits

    def _details(self, looks: Vectors, wanted: Wanted) -> Floats:
        """The chance that each is as the words beside the noun say."""
        chances = np.ones(len(looks))
        if wanted.colours:
            colours = self._colours[KINDS[min(wanted.kinds)].group]
            chances *= _leads(looks @ colours.T, wanted.colours)
        if wanted.sort is not None:
            chances *= _leads(looks @ self._people.T, [wanted.sort])
        if wanted.says_more:
            gain = looks @ (self._embed(wanted.text) - self._embed(wanted.noun))
            chances *= sigmoid(gain.astype(np.float64) - self._params.detail)
        return chances

    def _embed(self, words: str) -> Vectors:
        return self._encoder.embed_text(_PROMPT.format(with_article(words)))


def appearance(track: Track) -> Vectors:
    """[width] the mean of its crops, at unit length."""
    mean = track.embeddings.mean(axis=0, dtype=np.float32)
    return np.asarray(mean / max(float(np.linalg.norm(mean)), 1e-6))


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _leads(logits: Vectors, chosen: Sequence[int]) -> Floats:
    """Over 0.5 where one of the chosen columns is the highest."""
    others = np.delete(logits, list(chosen), axis=1).max(axis=1, initial=-1e3)
    return sigmoid(2 * (logits[:, list(chosen)].max(axis=1) - others).astype(np.float64))
