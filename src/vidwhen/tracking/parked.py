"""Things that are part of the background, such as a parked car. The detector looks once."""

from dataclasses import dataclass

import numpy as np

from vidwhen.core.boxes import Detections, Detector, areas, as_boxes, box_iou, share_inside, sizes
from vidwhen.tracking.background import Background
from vidwhen.tracking.classes import is_alive
from vidwhen.tracking.colours import colours_of
from vidwhen.tracking.frames import Frame
from vidwhen.tracking.motion import Motion, Sides
from vidwhen.tracking.paths import Path
from vidwhen.tracking.sightings import MOST_PIXELS, Sighting, detect_in, distinct

_LEAST_SCORE, _LARGEST = 0.9, 0.4
_LEAST_SIDE = 12  # pixels of a change that is more than a clock's digits
_GONE, _STIRRING = 0.35, 0.06  # shares of its box that differ from the background


@dataclass(frozen=True, eq=False)
class Survey:
    """What stands in a background. It serves until something there comes or goes."""

    seen: Frame
    found: Detections


def survey(
    background: Background, size: Sides, detector: Detector, earlier: Survey | None
) -> Survey | None:
    if earlier and earlier.seen.grey.shape == background.grey.shape:
        _, changes = background.foreground(earlier.seen)
        if not (sizes(changes).min(axis=1, initial=np.inf) >= _LEAST_SIDE).any():
            return earlier
    if background.picture is None:
        return None
    whole = size * np.array([0, 0, 1, 1], np.float32)
    found = detect_in(background.picture, whole, MOST_PIXELS, size, detector)
    # Shown an empty scene, the detector tends to name the scene itself.
    things = (found.scores >= _LEAST_SCORE) & (areas(found.boxes) < _LARGEST * areas(whole))
    found = distinct(found.chosen(things))
    return Survey(background.as_frame(), found)


def parked_paths(motion: Motion, view: range, found: Detections, others: list[Path]) -> list[Path]:
    """Each from when it first fits the background until it last does."""
    paths = []
    probes = np.unique(np.linspace(view[0], view[-1], 120).astype(int))
    for box, name, score in zip(found.boxes, found.names, found.scores, strict=True):
        filled = np.array([motion.filled(index, box) for index in probes])
        passing = [
            as_boxes([path.boxes[index - path.first] for path in others if index in path.frames])
            for index in probes
        ]
        taken = np.array([(box_iou(box[None], boxes) > 0.6).any() for boxes in passing])
        hidden = np.array([share_inside(box[None], boxes).sum() > 0.02 for boxes in passing])
        if ((filled < _GONE) & ~taken).sum() < 2 or taken.mean() > 0.5:
            continue
        present = probes[((filled < _GONE) | hidden) & ~taken]
        clearest = int(probes[np.argmin(filled + hidden)])
        seen = Sighting(
            clearest, box, str(name), float(score), 0, colours_of(motion, clearest, box)
        )
        boxes = np.tile(box, (present[-1] - present[0] + 1, 1))
        # A deer that grazes in one place is no statue.
        stirs = is_alive(name) and bool(((filled > _STIRRING) & ~hidden).mean() > 0.15)
        paths.append(Path(int(present[0]), boxes, [seen], seen.name, seen.score, moves=stirs))
    return paths
