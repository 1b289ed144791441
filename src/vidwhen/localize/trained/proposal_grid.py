"""The training-free localizer's candidates, window by window, for a model that corrects them."""

import math

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.trained.decode import IMPOSSIBLE
from vidwhen.localize.zero_shot.boundaries import Floats
from vidwhen.localize.zero_shot.localizer import SpanScorer

FIRST, STOP, LOGIT, SECONDS, CUES = 0, 1, 2, 3, 4
COLUMNS = CUES + 13
"""Of a proposal: its first clip and the one after its last, its training-free logit, its length,
and the first cues behind that logit. Saved models fix this width."""

_PROPOSALS_A_CLIP = 18


def proposal_count(clips: int) -> int:
    return _PROPOSALS_A_CLIP * clips


class Anchor:
    """Its clips are the localizer's own pieces, so a span's ends stay exact to the frame."""

    def __init__(self, video: VideoFeatures, bank: NDArray[np.float32], clips: int) -> None:
        self.localizer, self._count = SpanScorer(video, bank), proposal_count(clips)
        own = self.localizer.candidates
        self.spans, pieces = own.spans, len(own.segments)
        size = min(pieces, clips)
        firsts = np.linspace(0, pieces - size, math.ceil(2 * (pieces - size) / size) + 1)
        self._firsts = firsts.round().astype(int).tolist()
        self.windows = [Timeline(own.edges[first : first + size + 1]) for first in self._firsts]
        self.members = []
        """For each window, the candidates that lie within it."""
        for first in self._firsts:
            starting = np.arange(*np.searchsorted(own.first, [first, first + size]))
            self.members.append(starting[own.stop[starting] <= first + size][: self._count - 1])

    def describe(self, sentence: NDArray[np.float32]) -> Floats:
        """[candidates, COLUMNS], with clips counted from the start of the video."""
        own = self.localizer.candidates
        cues = own.cues(self.localizer.curve(sentence))
        logits = self.localizer.logits(cues)
        lengths = self.spans[:, 1] - self.spans[:, 0]
        columns = [own.first, own.stop, logits - logits.max(), lengths, cues[:, : COLUMNS - CUES]]
        return np.column_stack(columns)

    def proposals(self, described: Floats, window: int) -> NDArray[np.float32]:
        """The window's candidates, padded. Padding is empty and impossible."""
        rows = np.zeros((self._count, COLUMNS), np.float32)
        rows[:, LOGIT] = IMPOSSIBLE
        members = self.members[window]
        rows[: len(members)] = described[members]
        rows[: len(members), [FIRST, STOP]] -= self._firsts[window]
        return rows
