"""Joining the pieces of a match that runs from one window into the next."""

from dataclasses import replace

from vidwhen.search.footage import Window
from vidwhen.search.hit import Hit
from vidwhen.search.windows import WindowScorer


class Seams:
    """A match that both windows see cross their seam is one. Otherwise each rules its own side.

    So a neighbour is searched only if a match runs into it, and the order of asking is no matter.
    """

    def __init__(self, scorer: WindowScorer, min_score: float) -> None:
        self._scorer, self._min_score = scorer, min_score
        self._joined: set[tuple[Window, Hit]] = set()

    def whole(self, window: Window, hit: Hit) -> list[Hit]:
        """The whole of the event that a hit is of, unless that has been given already."""
        if hit.score < self._min_score:
            return [hit]
        if (window, hit) in self._joined:
            return []
        before, start = self._follow(window, hit, -1)
        after, end = self._follow(window, hit, 1)
        pieces = [*reversed(before), (window, hit), *after]
        self._joined.update(pieces)
        best = max((piece for _, piece in pieces), key=lambda piece: piece.score)
        return [replace(best, start=start, end=end)] if start < end else []

    def _follow(
        self, window: Window, hit: Hit, step: int
    ) -> tuple[list[tuple[Window, Hit]], float]:
        """Its pieces in the later windows, or the earlier, and where it ends on that side."""
        pieces, side, windows = [], int(step > 0), self._scorer.windows(window.recording)
        while step * hit.span[side] > step * (seam := window.core[side]):
            window = windows[windows.index(window) + step]
            overlapping = [
                other
                for other in self._scorer.final(window)
                if other.score >= self._min_score and other.track == hit.track
                if other.start < hit.end and hit.start < other.end
            ]
            if not overlapping:
                break
            nearest = min(overlapping, key=lambda other: step * other.span[1 - side])
            if step * (edge := nearest.span[1 - side]) >= step * seam:
                return pieces, edge
            pieces.append((window, hit := nearest))
        return pieces, hit.span[side]
