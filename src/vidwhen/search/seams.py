"""Joining the pieces of a match that runs from one window into the next, or into the next file."""

import math
from dataclasses import replace
from typing import NamedTuple

from vidwhen.core.nms import shared
from vidwhen.search.footage import Footage, Window
from vidwhen.search.hit import Hit
from vidwhen.search.windows import WindowScorer

_AT_THE_END_SECONDS = 1.5
_FAR = 0.35  # between two boxes' corners, in fractions of the picture


class _Piece(NamedTuple):
    window: Window
    hit: Hit


class Seams:
    """A match that both windows see cross their seam is one. Otherwise each rules its own side.

    So a neighbour is searched only if a match runs into it, and the order of asking is no matter.
    Steps are 1 for later, and -1 for earlier.
    """

    def __init__(self, footage: Footage, scorer: WindowScorer, min_score: float) -> None:
        self._footage, self._scorer, self._min_score = footage, scorer, min_score
        self._joined: set[_Piece] = set()

    def whole(self, window: Window, hit: Hit) -> list[Hit]:
        """The event that a hit is of, as one hit in each file, unless it has been given already."""
        if hit.score < self._min_score:
            return [hit]
        if (piece := _Piece(window, hit)) in self._joined:
            return []
        joined, first, last = self._in_its_file(piece)
        before, after = [], []
        while earlier := self._across(first, -1):
            hit, first, _ = self._in_its_file(earlier)
            before.append(hit)
        while later := self._across(last, 1):
            hit, _, last = self._in_its_file(later)
            after.append(hit)
        hits = [hit for hit in (*reversed(before), joined, *after) if hit.start < hit.end]
        score = max((hit.score for hit in hits), default=0)
        return [replace(hit, score=score, continues=bool(n)) for n, hit in enumerate(hits)]

    def _in_its_file(self, piece: _Piece) -> tuple[Hit, _Piece, _Piece]:
        """Also the first and the last piece of it."""
        (before, start), (after, end) = self._follow(piece, -1), self._follow(piece, 1)
        pieces = [*reversed(before), piece, *after]
        self._joined.update(pieces)
        best = max((hit for _, hit in pieces), key=lambda hit: hit.score)
        middle = min(pieces, key=lambda each: abs(sum(each.hit.span) - start - end)).hit
        box = middle.thing.box_at((start + end) / 2) if middle.thing else middle.box
        return (
            replace(best, start=start, end=end, box=box, track=pieces[0].hit.track),
            pieces[0],
            pieces[-1],
        )

    def _follow(self, piece: _Piece, step: int) -> tuple[list[_Piece], float]:
        """Its pieces in the windows on that side, and where it ends there."""
        (window, hit), pieces, side = piece, list[_Piece](), int(step > 0)
        windows = self._scorer.windows(window.recording)
        while step * hit.span[side] > step * (seam := window.core[side]):
            window = windows[windows.index(window) + step]
            overlapping = [
                other
                for other in self._matches(window)
                if shared(hit, other) and hit.is_same_thing(other)
            ]
            if not overlapping:
                break
            nearest = min(overlapping, key=lambda other: step * other.span[1 - side])
            if step * (edge := nearest.span[1 - side]) >= step * seam:
                return pieces, edge
            pieces.append(_Piece(window, hit := nearest))
        return pieces, hit.span[side]

    def _across(self, piece: _Piece, step: int) -> _Piece | None:
        """Its piece in the file on that side. Of several things there, the nearest are paired."""
        recording = piece.hit.recording
        if not _reaches_end(piece.hit, step) or not (
            other := self._footage.neighbour(recording, step)
        ):
            return None
        for window in self._scorer.windows(other)[::step][:1]:
            here = [hit for hit in self._matches(piece.window) if _reaches_end(hit, step)]
            there = [hit for hit in self._matches(window) if _reaches_end(hit, -step)]
            pairs = [(a, b) for a in here for b in there if _apart(*(a, b)[::step])[0] < _FAR]
            pairs.sort(key=lambda pair: _apart(*pair[::step]))
            while pairs:
                ours, theirs = pairs[0]
                if ours == piece.hit:
                    return None if (window, theirs) in self._joined else _Piece(window, theirs)
                pairs = [(a, b) for a, b in pairs if a != ours and b != theirs]
        return None

    def _matches(self, window: Window) -> list[Hit]:
        return [hit for hit in self._scorer.final(window) if hit.score >= self._min_score]


def _reaches_end(hit: Hit, step: int) -> bool:
    return (hit.recording.info.duration - hit.end if step > 0 else hit.start) <= _AT_THE_END_SECONDS


def _apart(earlier: Hit, later: Hit) -> tuple[float, ...]:
    places = 0.0
    if earlier.thing and later.thing:
        places = math.dist(earlier.thing.box_at(earlier.end), later.thing.box_at(later.start))
    return places, later.start - earlier.end, earlier.start
