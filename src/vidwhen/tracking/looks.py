"""When the detector looks: seldom, and again in between wherever the flow leaves a doubt."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor

import numpy as np

from vidwhen.core.boxes import Boxes, Detections, Detector, areas, as_boxes, box_iou, sizes
from vidwhen.core.spans import Span
from vidwhen.tracking.activity import BlobPath, blob_paths, is_bulky, travels
from vidwhen.tracking.linking import is_settled
from vidwhen.tracking.motion import Motion, Sides
from vidwhen.tracking.sightings import Sighting, look

Looks = dict[int, list[Sighting]]
"""What was seen in each frame that was looked at."""

_LONGEST_SECONDS, _SHORTEST_SECONDS = 2.0, 0.4
_STAYING_SECONDS = 1.0
_MOST_TRIALS = 8
_SPECK = 16  # pixels
_LEAST_STAYING_SIDE = 6


class Looker:
    """Looks at the frames of one take that lie in a span."""

    def __init__(
        self,
        motion: Motion,
        span: Span,
        parked: Mapping[int, Detections],
        detector: Detector,
        pool: Executor,
        on_look: Callable[[], object],
    ) -> None:
        self._motion, self._detector, self._pool, self._on_look = motion, detector, pool, on_look
        usable = [f.jpeg is not None and span[0] <= f.time <= span[1] for f in motion.frames]
        self._usable = np.flatnonzero(usable)
        self._blobs: list[list[Sides]] = [[] for _ in motion.frames]
        self._active = np.array([background is None for background in motion.backgrounds])
        self._looks: Looks = {}
        self._parked = parked

    def looks(self) -> Looks:
        if not len(self._usable):
            return {}
        paths = blob_paths(self._motion)
        going = [path for path in paths if self._goes(path)]
        for path in going:
            self._activate(path)
        going += self._try_out([path for path in paths if path not in going])
        self._look_at(self._regular())
        for path in going:
            if not any(index in self._looks for index in path.frames) and self._is_alone(path):
                self._look_at(self._middle(path.frames))
        settled: set[tuple[int, int]] = set()
        while doubts := set(itertools.pairwise(sorted(self._looks))) - settled:
            settled |= doubts
            self._look_at([index for pair in sorted(doubts) for index in self._between(*pair)])
        return dict(sorted(self._looks.items()))

    def _goes(self, path: BlobPath) -> bool:
        return len(path.boxes) >= 4 and travels(as_boxes(path.boxes), self._motion.size)

    def _activate(self, path: BlobPath) -> None:
        frames, boxes = self._motion.frames, as_boxes(path.boxes)
        changes = np.abs(np.diff(boxes, axis=0, prepend=boxes[:1] + 9)).max(axis=1) > 1
        for index, box, changed in zip(path.frames, path.boxes, changes, strict=True):
            self._blobs[index].append(box)
            self._active[index] |= changed and frames[index].grey is not frames[index - 1].grey

    def _try_out(self, paths: list[BlobPath]) -> list[BlobPath]:
        """Those that go nowhere and yet prove to be things, as a bird at a feeder does."""
        things, empty = [], list[Sides]()
        doubtful = [path for path in paths if self._is_worth_a_look(path)]
        doubtful.sort(key=lambda path: -float(np.median(areas(as_boxes(path.boxes)))))
        for path in doubtful:
            for index in self._middle(path.frames):
                box = path.boxes[index - path.first]
                if self._active[index] and areas(box) > 4 * _SPECK:
                    self._keep_in_sight(path)
                elif len(empty) < _MOST_TRIALS and not _near(box, empty, 0.2):
                    seen = self._look(index, box[None])
                    self._on_look()
                    if _near(box, [sighting.box for sighting in seen if sighting.sure], 0.15):
                        self._activate(path)
                        self._looks.setdefault(index, seen)
                        things.append(path)
                    else:
                        empty.append(box)
        return things

    def _is_worth_a_look(self, path: BlobPath) -> bool:
        seconds = self._motion.times[path.frames[-1]] - self._motion.times[path.first]
        side = np.median(sizes(as_boxes(path.boxes)).min(axis=1))
        if seconds >= _STAYING_SECONDS:
            return bool(side >= _LEAST_STAYING_SIDE)
        near = np.abs(self._motion.times - self._motion.times[path.first]) < _STAYING_SECONDS
        return is_bulky(path, self._motion) and not self._active[near].any()

    def _keep_in_sight(self, path: BlobPath) -> None:
        for index, box in zip(path.frames, path.boxes, strict=True):
            self._blobs[index].append(box)

    def _is_alone(self, path: BlobPath) -> bool:
        """Whether it is new, and no piece of something that a look close by has seen."""
        middle, times = path.frames[len(path.boxes) // 2], self._motion.times
        near = [i for i in self._looks if abs(times[i] - times[middle]) < _LONGEST_SECONDS]
        boxes = [s.trail(self._motion, middle)[-1].box for i in near for s in self._looks[i]]
        return not _near(path.boxes[middle - path.first], boxes, 0.05)

    def _regular(self) -> list[int]:
        """A look near the middle of the activity in each slot of time."""
        active = np.flatnonzero(self._active)
        active = active[(active >= self._usable[0]) & (active <= self._usable[-1])]
        slots = self._motion.times[active] // _LONGEST_SECONDS
        groups = (active[slots == slot] for slot in np.unique(slots))
        return [self._nearest(int(group[len(group) // 2])) for group in groups]

    def _between(self, first: int, last: int) -> list[int]:
        times = self._motion.times
        active = np.flatnonzero(self._active[first + 1 : last]) + first + 1
        if not len(active) or is_settled(
            self._motion, self._looks[first], self._looks[last], first, last
        ):
            return []
        middle = self._nearest(int(active[len(active) // 2]))
        apart = min(times[middle] - times[first], times[last] - times[middle])
        return [middle] if apart >= _SHORTEST_SECONDS - 0.02 else []

    def _middle(self, frames: range) -> list[int]:
        middle = self._nearest(frames[len(frames) // 2])
        return [middle] if middle in frames else []

    def _nearest(self, index: int) -> int:
        return int(self._usable[np.abs(self._usable - index).argmin()])

    def _look_at(self, indexes: Iterable[int]) -> None:
        def one(index: int) -> list[Sighting]:
            return self._look(index, self._mattering(index))

        new = sorted(set(indexes) - set(self._looks))
        for index, sightings in zip(new, self._pool.map(one, new), strict=True):
            self._looks[index] = sightings
            self._on_look()

    def _look(self, index: int, blobs: Boxes) -> list[Sighting]:
        return look(self._motion, index, blobs, self._parked.get(index), self._detector)

    def _mattering(self, index: int) -> Boxes:
        """Blobs that merge and part make no long path, but they are larger than noise."""
        blobs, known = self._motion.blobs[index], as_boxes(self._blobs[index])
        return blobs[(areas(blobs) > 8 * _SPECK) | (box_iou(blobs, known) > 0.9).any(axis=1)]


def _near(box: Sides, others: list[Sides], iou: float) -> bool:
    return bool((box_iou(box[None], as_boxes(others)) > iou).any())
