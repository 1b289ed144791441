"""Which sighting in one look is which in the next."""

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Boxes, areas, as_boxes, box_iou, centres, sizes
from vidwhen.tracking.classes import can_be_one, family_of
from vidwhen.tracking.matching import best_pairs
from vidwhen.tracking.motion import Motion
from vidwhen.tracking.sightings import Sighting

_LEAST_FIT, _PLAIN_FIT, _PLAIN_LEAD = 0.2, 0.45, 0.25
_COLOUR_WEIGHT, _USUAL_LIKENESS = 1.5, 0.93
_PADDING = 0.2  # of a box's size, since the flow drifts


def link(motion: Motion, earlier: list[Sighting], later: list[Sighting]) -> list[tuple[int, int]]:
    if not (earlier and later):
        return []
    return best_pairs(_fits(motion, earlier, later), _LEAST_FIT)


def is_settled(
    motion: Motion, earlier: list[Sighting], later: list[Sighting], first: int, last: int
) -> bool:
    """Whether each thing plainly is one of the other look's, or leaves the picture before it."""
    paired: list[Sighting] = []
    if earlier and later:
        fits = _fits(motion, earlier, later)
        for row, column in best_pairs(fits, _PLAIN_FIT):
            rivals = np.concatenate([np.delete(fits[row], column), np.delete(fits[:, column], row)])
            if fits[row, column] - rivals.max(initial=0) >= _PLAIN_LEAD:
                paired += [earlier[row], later[column]]
    for sightings, index in ((earlier, last), (later, first)):
        for sighting in sightings:
            if sighting not in paired and _matters(sighting):
                box = sighting.trail(motion, index)[-1].box
                if areas(motion.clipped(box)) > 0.4 * areas(box):
                    return False
    return True


def _matters(sighting: Sighting) -> bool:
    large = areas(sighting.box) > 120
    return bool(large and (sighting.sure or (not sighting.name and areas(sighting.box) > 400)))


def _fits(motion: Motion, earlier: list[Sighting], later: list[Sighting]) -> NDArray[np.float32]:
    """The earlier are carried forwards and the later backwards, and compared on the way."""
    first, last = earlier[0].index, later[0].index
    forwards, backwards = (
        np.array([[step.box for step in s.trail(motion, end)] for s in sightings])
        for sightings, end in ((earlier, last), (later, first))
    )
    backwards = backwards[:, ::-1]
    overlaps = np.array(
        [
            box_iou(
                _padded(motion.clipped(forwards[:, i])), _padded(motion.clipped(backwards[:, i]))
            )
            for i in (0, (last - first) // 2, -1)
        ]
    )
    overlap = (overlaps.mean(axis=0) + overlaps.max(axis=0)) / 2
    likeness = np.array([s.colours for s in earlier]) @ np.array([s.colours for s in later]).T
    fits = overlap + _COLOUR_WEIGHT * (likeness - _USUAL_LIKENESS)
    for row, column in zip(*np.nonzero(overlap > 0), strict=True):
        one, other = earlier[row], later[column]
        fits[row, column] -= 0.05 * (family_of(one.name) != family_of(other.name))
        fits[row, column] -= 0.05 * (2 - one.sure - other.sure)
        if not can_be_one(one.name, other.name) and one.sure and other.sure:
            fits[row, column] -= 0.4
    return np.asarray(np.where(overlap > 0.1, fits, 0))


def _padded(boxes: Boxes) -> Boxes:
    half = sizes(boxes) * (0.5 + _PADDING)
    return as_boxes(np.hstack([centres(boxes) - half, centres(boxes) + half]))
