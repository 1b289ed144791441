"""What a sentence looks for in each frame of a take."""

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import sigmoid
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding
from vidwhen.localize.zero_shot.detectors import PartDetectors, standard_scores
from vidwhen.localize.zero_shot.events import VACANCY, Event
from vidwhen.localize.zero_shot.query_bank import hubness
from vidwhen.localize.zero_shot.take import Take
from vidwhen.localize.zero_shot.take_spans import Curves

_SOMEONE, _SOMEONE_SPREAD = 0.065, 0.015  # of the person detector
_VEHICLE, _VEHICLE_SPREAD = 2.6, 0.25  # of a vehicle's standard score
_VEHICLES = ("car", "truck", "van", "bus", "motorcycle")
_DETAIL_MARGIN = 0.015  # a tight crop loses its context, so it must fit this much better
CERTAIN = 0.08  # a detector's whole range, as a difference in similarity


class TakeCurves:
    """Made once for a take, then given any number of sentences."""

    def __init__(self, take: Take, bank: NDArray[np.float32], vocabulary: str) -> None:
        self._take, self._vocabulary = take, vocabulary
        self._hubness = hubness(take.wide, bank), hubness(take.detail, bank)

    def of(self, sentence: str, embedding: Embedding, event: Event) -> tuple[Curves, VideoFeatures]:
        """Also the take as the sentence sees it, by the crops that fit it better."""
        take, detectors = self._take, PartDetectors(sentence, self._vocabulary)
        fits = [
            crops @ embedding - hub
            for crops, hub in zip((take.wide, take.detail), self._hubness, strict=True)
        ]
        closer = fits[1] > fits[0] + _DETAIL_MARGIN
        vectors = np.where(closer[:, None], take.detail, take.wide) if closer.any() else take.wide
        fit = np.where(closer, fits[1] - _DETAIL_MARGIN, fits[0])
        person = np.maximum(take.wide @ detectors.person, take.detail @ detectors.person)
        someone = sigmoid((person.astype(np.float64) - _SOMEONE) / _SOMEONE_SPREAD)
        if event.name == VACANCY:
            vehicle = standard_scores(take.wide, self._vocabulary, _VEHICLES).max(axis=1)
            fit = CERTAIN * (
                1 - np.maximum(someone, sigmoid((vehicle - _VEHICLE) / _VEHICLE_SPREAD))
            )
        state = None if event.state is None else take.curve(vectors @ event.state)
        named = take.curve(someone) if detectors.parts.person and event.name != VACANCY else None
        return Curves(take.curve(fit), named, state, detectors.parts.side), take.features(vectors)
