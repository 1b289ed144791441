"""Which sighting in one look is which in the next."""

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import areas, box_iou, padded
from vidwhen.tracking.classes import can_be_one, family_of
from vidwhen.tracking.matching import plain_pairs
from vidwhen.tracking.motion import Motion
from vidwhen.tracking.sightings import Sighting

_PLAIN_FIT, _PLAIN_LEAD = 0.45, 0.25
_COLOUR_WEIGHT, _USUAL_LIKENESS = 1.5, 0.93
_SMALL = 160  # pixels
_PADDING = 0.2  # of a box's size, since the flow drifts


def is_settled(
    motion: Motion, earlier: list[Sighting], later: list[Sighting], first: int, last: int
) -> bool:
    """Whether each thing plainly is one of the other look's, or is gone by then."""
    pairs = plain_pairs(flow_fits(motion, earlier, later), _PLAIN_FIT, _PLAIN_LEAD)
    paired = {sighting for row, column in pairs for sighting in (earlier[row], later[column])}
    for sightings, index in ((earlier, last), (later, first)):
        for sighting in sightings:
            if sighting not in paired and _matters(sighting):
                box = sighting.trail(motion, index)[-1].box
                inside = areas(motion.clipped(box)) > 0.5 * areas(box)
                if inside and motion.filled(index, box) > 0.1 and areas(box) > _SMALL:
                    return False
    return True


def _matters(sighting: Sighting) -> bool:
    """Small and doubtful things come and go at every look, however close together they are."""
    named = sighting.sure and family_of(sighting.name)
    return bool(areas(sighting.box) > (_SMALL if named else 3 * _SMALL)) and (
        sighting.sure or not sighting.name
    )


def flow_fits(
    motion: Motion, earlier: list[Sighting], later: list[Sighting]
) -> NDArray[np.float32]:
    """The earlier are carried forwards and the later backwards, and compared on the way."""
    if not (earlier and later):
        return np.zeros((len(earlier), len(later)), np.float32)
    first, last = earlier[0].index, later[0].index
    forwards, backwards = (
        np.array([[step.box for step in s.trail(motion, end)] for s in sightings])
        for sightings, end in ((earlier, last), (later, first))
    )
    backwards = backwards[:, ::-1]
    overlaps = np.array(
        [
            box_iou(
                padded(motion.clipped(forwards[:, i]), _PADDING),
                padded(motion.clipped(backwards[:, i]), _PADDING),
            )
            for i in (0, (last - first) // 2, -1)
        ]
    )
    overlap = (overlaps.mean(axis=0) + overlaps.max(axis=0)) / 2
    likeness = np.array([s.colours for s in earlier]) @ np.array([s.colours for s in later]).T
    same_light = motion.backgrounds[first] is motion.backgrounds[last]
    whole = np.outer([s.whole for s in earlier], [s.whole for s in later])
    weights = same_light * _COLOUR_WEIGHT * np.where(whole, 1, 0.3)
    fits = overlap + weights * (likeness - _USUAL_LIKENESS)
    for row, column in zip(*np.nonzero(overlap > 0), strict=True):
        one, other = earlier[row], later[column]
        fits[row, column] -= 0.05 * (family_of(one.name) != family_of(other.name))
        fits[row, column] -= 0.05 * (2 - one.sure - other.sure)
        if not can_be_one(one.name, other.name) and one.sure and other.sure:
            fits[row, column] -= 0.4
    return np.asarray(np.where(overlap > 0.1, fits, 0))
