"""The layout of a model that re-scores the zero-shot localizer's proposals."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.spans import Span, iou
from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.localize.trained.decode import IMPOSSIBLE
from vidwhen.localize.trained.grid import Arrays, Grid, View, best_window, seconds_shown
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.params import RELEASE_0_1
from vidwhen.localize.zero_shot.spans import ShotScorer, span_logits

FIRST, STOP, LOGIT, SECONDS, FEATURES = 0, 1, 2, 3, 4
"""The columns of a proposal: its first clip and the one after its last, its zero-shot logit, its
length, and from there on the features that its grid names."""

FORMAT_1_FEATURES = tuple(RELEASE_0_1.span)[:13]
INPUT_FEATURES = FORMAT_1_FEATURES
"""Those that a new model may weigh afresh."""

_PROPOSALS_A_CLIP = 18


def overlap_gain(overlaps: Floats) -> Floats:
    """How good an answer is, from 0 to 1, given its IoU with the truth."""
    return 0.01 + sigmoid(25 * (overlaps - 0.6))


@dataclass(frozen=True)
class ProposalGrid(Grid):
    """Its clips are the zero-shot localizer's own, so a span's ends stay exact to the frame."""

    name = "proposals"
    extra_inputs = ("proposals",)

    features: tuple[str, ...] = INPUT_FEATURES

    @property
    def shape(self) -> tuple[int, int]:
        """Of a window's proposals."""
        return _PROPOSALS_A_CLIP * self.clips, FEATURES + len(self.features)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(fields["clips"], fields["words"], tuple(map(str, fields["features"])))

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"features": list(self.features)}

    def views(
        self, video: VideoFeatures, examples: Sequence[Example], scorer: ZeroShotLocalizer | None
    ) -> Iterator[View]:
        """Each span's window, and the window without it that the zero-shot localizer likes best."""
        assert scorer
        laid_out = ProposalWindows(self, video, scorer)
        for number, example in enumerate(examples):
            described = laid_out.describe(example.text)
            logits = described[:, LOGIT]
            gains = overlap_gain(iou(laid_out.spans[:, None], example.spans).max(axis=1))
            shown = [seconds_shown(laid_out.windows, span) for span in example.spans]
            chosen: list[tuple[int, Span | None]] = [
                (best_window(seconds, span), span)
                for seconds, span in zip(shown, example.spans, strict=True)
            ]
            if lacking := np.flatnonzero(np.max(shown, axis=0) <= 0).tolist():
                chosen.append((max(lacking, key=lambda w: logits[laid_out.members[w]].max()), None))
            for window, span in chosen:
                extra = laid_out.training_arrays(described, gains, window)
                yield View(number, laid_out.windows[window], span, extra)

    def trial_inputs(self, share: float) -> Arrays:
        rows = np.random.default_rng(0).random(self.shape, np.float32)
        rows[:, STOP] = np.floor(rows[:, STOP] * share * self.clips)
        rows[:, FIRST] = np.floor(rows[:, FIRST] * rows[:, STOP])
        return {"proposals": rows}


class ProposalWindows:
    """One video's proposals, shared out among windows that overlap by half."""

    def __init__(self, grid: ProposalGrid, video: VideoFeatures, scorer: ZeroShotLocalizer) -> None:
        self._grid, self._params, self._curve = grid, scorer.params, scorer.curves(video)
        proposals = self._proposals = ShotScorer(video, scorer.params).proposals
        self.spans, clips = proposals.spans, len(proposals.segments)
        size = min(clips, grid.clips)
        firsts = np.linspace(0, clips - size, math.ceil(2 * (clips - size) / size) + 1)
        self._firsts = firsts.round().astype(int).tolist()
        self.windows = [Timeline(proposals.edges[n : n + size + 1]) for n in self._firsts]
        self.members = []
        """For each window, the proposals that lie within it. Its last row is left free."""
        for first in self._firsts:
            starting = np.arange(*np.searchsorted(proposals.first, [first, first + size]))
            inside = starting[proposals.stop[starting] <= first + size]
            self.members.append(inside[: grid.shape[0] - 1])

    def describe(self, sentence: str) -> Floats:
        """A row for each proposal, with clips counted from the start of the video."""
        features = self._proposals.features(self._curve(sentence))
        logits = span_logits(features, self._params.span)
        lengths = self.spans[:, 1] - self.spans[:, 0]
        columns = [self._proposals.first, self._proposals.stop, logits - logits.max(), lengths]
        return np.column_stack([*columns, *(features[name] for name in self._grid.features)])

    def nearest(self, spans: Floats) -> NDArray[np.intp]:
        """For each span, the proposal with the nearest start and, of those, the nearest end."""
        proposals, count = self._proposals, len(self._proposals.edges)
        first, stop = np.interp(spans, proposals.edges, np.arange(count)).T
        keys = proposals.first * 2 * count + proposals.stop  # in rising order
        wanted = first.round().clip(max=count - 2) * 2 * count + stop
        return np.asarray(np.interp(wanted, keys, np.arange(len(keys))).round(), np.intp)

    def rows(self, described: Floats, window: int) -> NDArray[np.float32]:
        """The window's proposals, padded. Padding is empty and impossible."""
        rows = np.zeros(self._grid.shape, np.float32)
        rows[:, LOGIT] = IMPOSSIBLE
        members = self.members[window]
        rows[: len(members)] = described[members]
        rows[: len(members), [FIRST, STOP]] -= self._firsts[window]
        return rows

    def training_arrays(self, described: Floats, gains: Floats, window: int) -> Arrays:
        """The last row stands for all other windows, so that scores hold across windows."""
        members, rows = self.members[window], self.rows(described, window)
        targets = np.zeros(len(rows), np.float32)
        targets[: len(members)] = gains[members]
        odds = np.exp(described[:, LOGIT])
        odds[members] = 0
        if (total := odds.sum()) > 0:
            rows[-1, LOGIT], targets[-1] = np.log(total), odds @ gains / total
        return {"proposals": rows, "gains": targets}
