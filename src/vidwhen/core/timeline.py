"""The one mapping between seconds and a model's grid of clips."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vidwhen.core.spans import Span, iou
from vidwhen.core.video import VideoFeatures


@dataclass(frozen=True)
class Timeline:
    """Clip i covers [edges[i], edges[i + 1]) in seconds, and [i, i + 1) on the grid."""

    edges: NDArray[np.float64]

    @classmethod
    def even(cls, start: float, end: float, clips: int) -> "Timeline":
        return cls(np.linspace(start, end, clips + 1))

    def __len__(self) -> int:
        return len(self.edges) - 1

    def to_grid(self, seconds: ArrayLike) -> NDArray[np.float64]:
        return np.interp(np.asarray(seconds, np.float64), self.edges, np.arange(len(self.edges)))

    def to_seconds(self, grid: ArrayLike) -> NDArray[np.float64]:
        return np.interp(np.asarray(grid, np.float64), np.arange(len(self.edges)), self.edges)

    def clips_of(self, span: Span) -> tuple[int, int]:
        """The first and last clip of the stretch of clips that overlaps `span` best."""
        start, end = np.floor(self.to_grid(span)).astype(int).tolist()
        last = len(self) - 1
        pairs = np.array(
            [(s, e) for s in (start, start + 1) for e in (end, end - 1) if s <= e]
        ).clip(0, last)
        first, final = pairs[np.argmax(iou(self.edges[np.add(pairs, [0, 1])], span))].tolist()
        return first, final

    def pool(self, video: VideoFeatures) -> NDArray[np.float32]:
        """[clips, width]: each clip's mean over time. Every row counts for as long as it lasts."""
        part = video.between(self.edges[0], self.edges[-1])
        cuts = np.union1d(self.edges[:-1], part.edges[:-1])
        seconds = np.diff(cuts, append=self.edges[-1])
        rows = np.maximum(np.searchsorted(part.edges[:-1], cuts, side="right") - 1, 0)
        firsts = np.searchsorted(cuts, self.edges[:-1])
        shares = seconds / np.repeat(np.diff(self.edges), np.diff(firsts, append=len(cuts)))
        weighted = part.vectors[rows] * shares.astype(np.float32)[:, None]
        return np.asarray(np.add.reduceat(weighted, firsts), np.float32)
