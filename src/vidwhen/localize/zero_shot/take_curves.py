"""What a sentence looks for in each frame of a take."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding
from vidwhen.localize.zero_shot.detectors import PartDetectors, standard_scores
from vidwhen.localize.zero_shot.events import Event
from vidwhen.localize.zero_shot.query_bank import hubness
from vidwhen.localize.zero_shot.take import Take
from vidwhen.localize.zero_shot.take_spans import Curves

_SOMEONE, _SOMEONE_SPREAD = 0.065, 0.015  # of the person detector
_VEHICLE, _VEHICLE_SPREAD = 2.6, 0.25  # of a vehicle's standard score
_VEHICLES = ("car", "truck", "van", "bus", "motorcycle")
_ROADS = re.compile(r"\b(?:road|street|lane|lot|driveway|car|traffic)s?\b", re.IGNORECASE)
_LIMBS = re.compile(r"\b(?:hands?|arms?|foot|feet|legs?)\b", re.IGNORECASE)
_DETAIL_MARGIN = 0.015  # a tight crop loses its context, so it must fit this much better
_RESTLESSNESS, _PRESENCE = 0.1, 0.05
CERTAIN = 0.08  # a detector's whole range, as a difference in similarity


class TakeCurves:
    """Made once for a take, then given any number of sentences."""

    def __init__(
        self,
        take: Take,
        bank: NDArray[np.float32],
        embed: Callable[[str], Embedding],
        vocabulary: str,
    ) -> None:
        self._take, self._embed, self._vocabulary = take, embed, vocabulary
        self._hubness = hubness(take.wide, bank), hubness(take.detail, bank)

    def of(self, sentence: str, event: Event) -> tuple[Curves, VideoFeatures]:
        """Also the take as the sentence sees it, by the crops that fit it better."""
        take, embedding = self._take, self._embed(sentence)
        detectors = PartDetectors(sentence, self._vocabulary)
        fits = [
            crops @ embedding - hub
            for crops, hub in zip((take.wide, take.detail), self._hubness, strict=True)
        ]
        closer = fits[1] > fits[0] + _DETAIL_MARGIN
        vectors = np.where(closer[:, None], take.detail, take.wide) if closer.any() else take.wide
        fit = np.where(closer, fits[1] - _DETAIL_MARGIN, fits[0])
        person = np.maximum(take.wide @ detectors.person, take.detail @ detectors.person)
        someone = sigmoid((person.astype(np.float64) - _SOMEONE) / _SOMEONE_SPREAD)
        if event.kind == "empty":
            fit = CERTAIN * (1 - np.maximum(someone, self._vehicles(sentence)))
        elif _LIMBS.search(sentence) and not detectors.parts.person:
            fit = person  # the words alone fit any blank wall better than a hand
        state = None
        if event.after:
            state = take.curve(vectors @ (self._embed(event.after) - self._embed(event.before)))
        named = take.curve(someone) if detectors.parts.person else None
        curve = take.curve(fit)
        if named is not None and event.kind in ("stays", "acts"):
            curve += _PRESENCE * named  # or "stands at the table" may fit the table alone as well
        if event.kind == "stays":  # someone who walks past the table does not stand at it
            curve -= _RESTLESSNESS * np.sqrt(take.signals.movement)
        return Curves(curve, named, state), take.features(vectors)

    def _vehicles(self, sentence: str) -> Floats:
        """The chance that there is one, where the sentence is about a road."""
        if not _ROADS.search(sentence):
            return np.zeros(len(self._take.wide))
        scores = standard_scores(self._take.wide, self._vocabulary, _VEHICLES).max(axis=1)
        return sigmoid((scores - _VEHICLE) / _VEHICLE_SPREAD)
