"""Where a picture has changed so that it may hold new text. OCR is too slow to run everywhere."""

import cv2
import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Box
from vidwhen.media.picture import Pixels

Marks = NDArray[np.bool_]

CELL = 8
_EDGE, _CHANGED, _STILL = 40, 24, 10  # grey levels
_SOME, _DENSE = 0.1, 0.25  # shares of a cell
_SETTLED_SECONDS = 1.0
_MOVING_SECONDS, _MOST_MOVING_SECONDS = 1.5, 6.0


def edges(grey: Pixels) -> Marks:
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(contrast > _EDGE)


def differs(grey: Pixels, other: Pixels, by: int) -> Marks:
    return np.asarray(cv2.absdiff(grey, other) > by)


def window(box: Box) -> tuple[slice, slice]:
    """The rows and columns of a box of pixels."""
    left, top, right, bottom = (max(round(side), 0) for side in box)
    return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))


class Changes:
    """Compares each sample with what was last read there. Its boxes are in a sample's pixels.

    Text is a row of sharp edges. A row that is new and stands still is looked at soon. Other new
    edges may be a sign that moves, and are looked at ever more seldom while they yield nothing.
    """

    def __init__(self, first: Pixels) -> None:
        self._cells = len(first) // CELL, first.shape[1] // CELL
        self._seen, self._grey = first ^ np.uint8(128), first
        self._looked = np.full(self._cells, -np.inf)
        self._patience = np.full(self._cells, _MOVING_SECONDS)
        self._time = 0.0

    def see(self, grey: Pixels, time: float) -> None:
        self.still = ~differs(grey, self._grey, _STILL)
        self.edges, self._grey, self._time = edges(grey), grey, time

    def areas(self, vacated: list[Box], *, last: bool) -> list[Box]:
        """Those that are due a look. With `last`, there will be no other chance."""
        new = self.edges & differs(self._grey, self._seen, _CHANGED)
        some = self._shares(new) >= _SOME
        if not (vacated or some.any()):
            return []
        waited = np.full(self._cells, np.inf) if last else self._time - self._looked
        due = _rows(self._shares(new & self.still) >= _DENSE, 2) & (waited >= _SETTLED_SECONDS)
        due |= _rows(self._shares(new) >= _DENSE, 3) & (waited >= self._patience)
        for box in vacated:
            cells = _cells_of(box)
            due[cells] |= self._shares(self.edges)[cells] >= _SOME
        # A line's faint or unchanged letters must be read along with the rest.
        return self._around(due, due | _rows(some, 2) & _grown(due, 12, 1))

    def unread(self, area: Box, read: list[Box]) -> list[Box]:
        """Still rows of edges in it that no line explains. They may be small print."""
        rows = np.zeros(self._cells, bool)
        cells = _cells_of(area)
        rows[cells] = self._shares(self.edges & self.still)[cells] >= _DENSE
        for box in read:
            rows[_cells_of(box.widened(CELL, CELL / 4))] = False
        rows = _rows(rows, 4)
        return [box for box in self._around(rows, rows) if box.width > 1.5 * box.height]

    def note_read(self, area: Box, *, fruitful: bool) -> None:
        cells = _cells_of(area)
        self.note_known(area)
        self._looked[cells] = self._time
        longer = np.minimum(2 * self._patience[cells], _MOST_MOVING_SECONDS)
        self._patience[cells] = _MOVING_SECONDS if fruitful else longer

    def note_known(self, box: Box) -> None:
        self._seen[window(box)] = self._grey[window(box)]

    def forget(self, box: Box) -> None:
        """So that the same text counts as new if it comes back."""
        self._seen[window(box)] = self._grey[window(box)] ^ 128

    def _shares(self, marks: Marks) -> NDArray[np.float64]:
        size = self._cells[::-1]
        counts = cv2.resize(marks.view(np.uint8) * 255, size, interpolation=cv2.INTER_AREA)
        return np.asarray(counts / 255)

    def _around(self, due: Marks, marked: Marks) -> list[Box]:
        """A box for each group of marked cells that has a due one."""
        if not due.any():
            return []
        grown = _grown(marked, 3, 1).view(np.uint8)
        _, groups, places, _ = cv2.connectedComponentsWithStats(grown)
        boxes = [CELL * places[group, :4] for group in np.unique(groups[due])]
        return merged([Box(x, y, x + width, y + height) for x, y, width, height in boxes])


def merged(boxes: list[Box]) -> list[Box]:
    """With none overlapping another."""
    apart: list[Box] = []
    for box in boxes:
        while touching := [other for other in apart if other.overlap(box)]:
            apart.remove(touching[0])
            box = box.joined(touching[0])
        apart.append(box)
    return apart


def _cells_of(box: Box) -> tuple[slice, slice]:
    left, top, right, bottom = (side / CELL for side in box)
    return window(Box(*np.floor([left, top]), *np.ceil([right, bottom])))


def _rows(cells: Marks, length: int) -> Marks:
    """Those that are in a row of at least that many."""
    starts = np.lib.stride_tricks.sliding_window_view(cells, length, axis=1).all(axis=2)
    rows = np.zeros_like(cells)
    for shift in range(length):
        rows[:, shift : shift + starts.shape[1]] |= starts
    return rows


def _grown(cells: Marks, across: int, down: int) -> Marks:
    reach = np.ones((2 * down + 1, 2 * across + 1), np.uint8)
    return np.asarray(cv2.dilate(cells.view(np.uint8), reach), bool)
