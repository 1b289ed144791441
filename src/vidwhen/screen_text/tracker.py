"""Following lines of text through a video, so that each is read once."""

import re
from collections import deque
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Box
from vidwhen.media.picture import Pixels
from vidwhen.screen_text.changes import Changes, Marks, differs, merged, window
from vidwhen.screen_text.frames import STEP_SECONDS, Sample
from vidwhen.screen_text.ocr import Corners, Ocr
from vidwhen.screen_text.sighting import UNREAD, Sighting
from vidwhen.screen_text.spelling import form_of, is_same_text

_LEAST_SCORE, _LEAST_SHORT_SCORE = 0.75, 0.95  # textures are read as a letter or two
_LEAST_LENGTH, _SPARSE = 1.8, 0.5  # of a line, in its heights; letters to a height
_OTHER = 48  # grey levels by which a pixel must differ
_SUSPECT, _WAS_THERE, _GONE = 0.08, 0.3, 0.45  # shares of a line's edges that differ
_RESEMBLES, _FOLLOWED = 0.4, 0.85  # correlations
_REMEMBERED_SAMPLES = 16
_TICKS, _TICK_SECONDS, _CLOCK_SECONDS = 3, 1.6, 20.0
_THIN = 8  # a line of fewer of a sample's pixels is looked for again, larger
_FINE_SIDE = 1920
_MOST_LINES = 200  # in one look


@dataclass
class _Line:
    """A line that is on screen. `box` and `corners` are in a sample's pixels."""

    seen: Sighting
    corners: Corners
    look: Pixels
    strokes: Marks
    """The pixels of `look` that are its letters', and not the background's."""
    read_at: float
    ticks: int = 0

    @property
    def box(self) -> Box:
        return _bounds(self.corners)

    def changed(self, grey: Pixels) -> Marks:
        return differs(grey[window(self.box)], self.look, _OTHER) & self.strokes

    def likeness(self, around: Pixels) -> NDArray[np.float32]:
        """At each place in a picture that is no smaller."""
        return np.asarray(cv2.matchTemplate(around, self.look, cv2.TM_CCOEFF_NORMED))

    def share(self, changed: Marks) -> float:
        return int(changed.sum()) / max(int(self.strokes.sum()), 1)

    def has_other_letter(self, changed: Marks) -> bool:
        letter = np.ones(min(max(len(changed) // 2, 3), changed.shape[1]))
        other, every = (
            np.convolve(marks.sum(axis=0), letter, "valid") for marks in (changed, self.strokes)
        )
        return bool((other > np.maximum(_SUSPECT * every, 3)).any())


class Tracker:
    """Is given the samples of one stretch, in order."""

    def __init__(self, ocr: Ocr, first: Sample) -> None:
        self._ocr, self._sample, self._start = ocr, first, first.time
        self.shape, self._changes = first.grey.shape, Changes(first.grey)
        self._history: deque[tuple[float, Pixels]] = deque(maxlen=_REMEMBERED_SAMPLES)
        self._lines, self._ended = list[_Line](), list[Sighting]()

    def see(self, sample: Sample, *, last: bool = False) -> None:
        self._sample = sample
        self._changes.see(sample.grey, sample.time)
        vacated = []
        for line in list(self._lines):
            if self._is_still_there(line):
                self._changes.note_known(line.box)
            else:
                self._end(line)
                self._changes.forget(line.box)
                vacated.append(line.box)
        for area in self._changes.areas(vacated, last=last):
            self._look(area)
        self._history.append((sample.time, sample.grey))

    def finish(self, end: float) -> list[Sighting]:
        """Boxes become fractions of the picture."""
        height, width = self._sample.grey.shape
        sightings = []
        for seen in self._ended + [replace(line.seen, end=end) for line in self._lines]:
            sides = np.round(np.divide(seen.box, (width, height, width, height)), 3)
            sightings.append(replace(seen, box=Box(*sides.tolist())))
        return sorted(seen for seen in sightings if seen.start < seen.end)

    def _is_still_there(self, line: _Line) -> bool:
        sample = self._sample
        changed, waited = line.changed(sample.grey), sample.time - line.read_at
        is_gone = line.share(changed) >= _GONE
        if not (is_gone or line.has_other_letter(changed)):
            return True
        if line.seen.ticking and waited < _CLOCK_SECONDS and not is_gone:
            return True
        if self._follow(line):
            return True
        if is_gone and line.likeness(sample.grey[window(line.box)]).max() < _RESEMBLES:
            return False
        text, score = self._read(line.corners)
        if is_same_text(text, line.seen.text):  # so what changed was the background
            if (line.strokes & ~changed).sum() > line.strokes.sum() / 2:
                line.strokes &= ~changed
        elif score >= _LEAST_SCORE and form_of(text) == form_of(line.seen.text):
            line.ticks = line.ticks + 1 if waited <= _TICK_SECONDS else 0
            if not line.seen.ticking:
                self._ended.append(replace(line.seen, end=self._onset(sample.time)))
                ticking = line.ticks >= _TICKS
                line.seen = Sighting(self._onset(sample.time), 0, text, line.box, score, ticking)
        else:
            return False
        line.look, line.read_at = sample.grey[window(line.box)], sample.time
        return True

    def _follow(self, line: _Line) -> bool:
        """Whether it has only moved, as a sign does before a hand-held camera."""
        grey, box = self._sample.grey, line.box
        rows, columns = window(box.widened(grey.shape[1] / 10, len(grey) / 5))
        _, best, _, (across, down) = cv2.minMaxLoc(line.likeness(grey[rows, columns]))
        shift = np.array([columns.start + across - box.left, rows.start + down - box.top])
        if best < _FOLLOWED or not shift.any():
            return False
        before, line.corners = line.corners, line.corners + shift.astype(np.float32)
        # "Take 5" resembles "Take 6", so a line with digits is read where it now is.
        in_doubt = re.search(r"\d", line.seen.text) and line.has_other_letter(line.changed(grey))
        if in_doubt and not is_same_text(self._read(line.corners)[0], line.seen.text):
            line.corners = before
            return False
        return True

    def _look(self, area: Box) -> None:
        """At a sample's resolution, and then at the source's for small print."""
        area, found = self._detect(area, 1)
        large = [corners for corners in found if _bounds(corners).height >= _THIN]
        before = len(self._lines)
        self._take(large)
        small = [box.widened(_THIN, _THIN) for box in map(_bounds, found) if box.height < _THIN]
        small += self._changes.unread(area, [line.box for line in self._lines])
        finer = min(_FINE_SIDE, max(self._sample.picture.shape)) / max(self._sample.grey.shape)
        for part in merged(small):
            self._take(self._detect(part, max(finer, 1))[1])
        self._changes.note_read(area, fruitful=len(self._lines) > before)

    def _detect(self, area: Box, zoom: float) -> tuple[Box, list[Corners]]:
        """The area is widened where it cuts through a line."""
        picture, (height, width) = self._sample.picture, self._sample.grey.shape
        ratio = self._ratio()
        for _ in range(3):
            area = Box(*np.clip(area, 0, (width, height, width, height)).tolist())
            rows, columns = window(Box(*np.multiply(area, np.tile(ratio, 2))))
            boxes = self._ocr.detect(picture[rows, columns], zoom / float(ratio[0]))
            corner = columns.start, rows.start
            found = [np.asarray(np.add(line, corner) / ratio, np.float32) for line in boxes]
            wider = area
            for box in map(_bounds, found):
                cut = np.abs(np.subtract(box, area)) < 1.5
                cut &= np.not_equal(area, (0, 0, width, height))
                reach = (-width / 3, -box.height, width / 3, box.height)
                wider = wider.joined(Box(*np.add(box, cut * reach).tolist()))
            if np.allclose(wider, area, atol=1):
                break
            area = wider
        return area, [np.asarray(corners) for corners in found]

    def _take(self, found: list[Corners]) -> None:
        for corners in sorted(found, key=lambda line: -_bounds(line).width)[:_MOST_LINES]:
            box = _bounds(corners)
            under = [line for line in self._lines if line.box.overlap(box) > 0.5]
            if any(box.width < line.box.width + box.height / 3 for line in under):
                continue
            text, score = self._read(corners)
            letters, length = sum(map(str.isalnum, text)), box.width / box.height
            # The reader passes over the letters that it does not know, and may be sure of the rest.
            if length >= _LEAST_LENGTH and (score < _LEAST_SCORE or letters < _SPARSE * length):
                time = self._sample.time
                self._ended.append(Sighting(time, time + STEP_SECONDS, UNREAD, box, 0))
            if not letters or score < (_LEAST_SCORE if letters > 2 else _LEAST_SHORT_SCORE):
                continue
            if not any(is_same_text(text, line.seen.text) for line in under):
                for line in under:  # it has grown, as a line does that is being typed
                    self._end(line)
                self._begin(Sighting(0, 0, text, box, score), corners)

    def _begin(self, seen: Sighting, corners: Corners) -> None:
        """It may have appeared a little before it was looked for."""
        sample, place = self._sample, window(seen.box)
        strokes = self._changes.edges[place].copy()
        if (strokes & self._changes.still[place]).sum() > strokes.sum() / 2:
            strokes &= self._changes.still[place]
        line, first = _Line(seen, corners, sample.grey[place], strokes, sample.time), sample.time
        recent = [old for old in self._ended[-_MOST_LINES:] if old.text != UNREAD]
        free = max((old.end for old in recent if old.box.overlap(seen.box) > 0.5), default=0)
        for time, grey in reversed(self._history):
            if time < free or line.share(line.changed(grey)) >= _WAS_THERE:
                break
            first = time
        line.seen = replace(seen, start=self._onset(first))
        self._lines.append(line)

    def _end(self, line: _Line) -> None:
        self._lines = [other for other in self._lines if other is not line]
        self._ended.append(replace(line.seen, end=self._onset(self._sample.time)))

    def _onset(self, time: float) -> float:
        """Of a change that was first seen in the sample at `time`."""
        return max(time - STEP_SECONDS / 2, self._start)

    def _read(self, corners: Corners) -> tuple[str, float]:
        return self._ocr.read(self._sample.picture, (corners * self._ratio()).astype(np.float32))

    def _ratio(self) -> NDArray[np.float64]:
        """The source's pixels to one of a sample's, across and down."""
        return np.asarray(
            np.divide(self._sample.picture.shape[1::-1], self._sample.grey.shape[::-1])
        )


def _bounds(corners: Corners) -> Box:
    # Rounded so that moving it by whole pixels keeps its size.
    low, high = np.floor(corners.min(axis=0) + 0.01), np.floor(corners.max(axis=0) + 0.01)
    return Box(*low.tolist(), *np.maximum(high, low + 1).tolist())
