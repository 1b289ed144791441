"""How one video and its labels become samples: a window each, and what the truth is within it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.spans import Span, iou
from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.encoders.base import Encoder
from vidwhen.localize.trained.grid import Grid
from vidwhen.localize.trained.proposal_grid import LOGIT, Anchor
from vidwhen.localize.zero_shot.boundaries import sigmoid
from vidwhen.localize.zero_shot.query_bank import query_bank


@dataclass(frozen=True)
class View:
    """One of an example's spans, and a window in which to look for it."""

    number: int
    """Of the example, among those of its video."""
    window: Timeline
    span: Span | None
    """None for a window that lacks the moment."""
    proposals: NDArray[np.float32] | None = None
    """With each one's gain as a last column. The last row stands for all other windows."""


def plain_views(video: VideoFeatures, examples: Sequence[Example], grid: Grid) -> Iterator[View]:
    windows = grid.windows(video)
    for number, example in enumerate(examples):
        for span in example.spans:
            yield View(number, windows[_best_window(_shown(windows, span), span)], span)


def anchored_views(
    video: VideoFeatures, examples: Sequence[Example], grid: Grid, encoder: Encoder
) -> Iterator[View]:
    """Each span's window, and the window without it that the untrained localizer likes best."""
    anchor = Anchor(video, query_bank(encoder), grid.clips)
    for number, example in enumerate(examples):
        described = anchor.describe(encoder.embed_text(example.text))
        logits = described[:, LOGIT]
        overlaps = iou(anchor.spans[:, None], example.spans).max(axis=1)
        gains = 0.01 + sigmoid(25 * (overlaps - 0.6))
        shown = [_shown(anchor.windows, span) for span in example.spans]
        chosen: list[tuple[int, Span | None]] = [
            (_best_window(own, span), span) for own, span in zip(shown, example.spans, strict=True)
        ]
        if len(lacking := np.flatnonzero(np.max(shown, axis=0) <= 0)):
            chosen.append(
                (max(lacking.tolist(), key=lambda w: logits[anchor.members[w]].max()), None)
            )
        for window, span in chosen:
            members = anchor.members[window]
            rows = np.pad(anchor.proposals(described, window), ((0, 0), (0, 1)))
            rows[: len(members), -1] = gains[members]
            odds = np.exp(logits)
            odds[members] = 0
            if (total := odds.sum()) > 0:
                rows[-1, [LOGIT, -1]] = np.log(total), odds @ gains / total
            yield View(number, anchor.windows[window], span, rows)


def _shown(windows: Sequence[Timeline], span: Span) -> NDArray[np.float64]:
    """The seconds of the span in each window."""
    starts, ends = np.array([(window.edges[0], window.edges[-1]) for window in windows]).T
    return np.asarray(np.minimum(ends, span[1]) - np.maximum(starts, span[0]))


def _best_window(shown: NDArray[np.float64], span: Span) -> int:
    best = np.flatnonzero(shown >= shown.max() - 1e-6)
    # Any window that shows it will do. Always the first would teach a position.
    return int(best[int(span[0] * 1000) % 997 % len(best)])
