"""Things that are part of the background, such as a parked car. The detector looks once."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from vidwhen.core.boxes import (
    Box,
    Detections,
    Detector,
    areas,
    as_boxes,
    box_iou,
    share_inside,
    sizes,
)
from vidwhen.encoders.base import Embedding, EncoderInfo
from vidwhen.tracking.background import Background
from vidwhen.tracking.classes import ANIMALS, CYCLES, PERSON, is_alive
from vidwhen.tracking.colours import colours_of
from vidwhen.tracking.frames import Frame
from vidwhen.tracking.motion import Motion, Sides
from vidwhen.tracking.paths import Path
from vidwhen.tracking.sightings import MOST_PIXELS, Sighting, detect_in, distinct

_LEAST_SCORE = 0.9
_NEAR_THINGS = (
    "car",
    "truck",
    "bus",
    PERSON,
    *CYCLES,
    *ANIMALS,
)  # these may fill much of a picture
_LEAST_SIDE = 12  # pixels of a change that is more than a clock's digits
_GONE, _STIRRING = 0.35, 0.06  # shares of its box that differ from the background


@dataclass(frozen=True, eq=False)
class Survey:
    """What stands in a background. It serves until something there comes or goes."""

    seen: Frame
    found: Detections
    embeddings: dict[tuple[EncoderInfo, Box], Embedding] = field(default_factory=dict)


_latest = WeakKeyDictionary[Detector, Survey]()  # a camera's next chunk or file shows the same


def survey(background: Background, size: Sides, detector: Detector) -> Survey | None:
    if not background.has_picture:
        return None
    earlier = _latest.get(detector)
    if earlier and earlier.seen.grey.shape == background.grey.shape:
        _, changes = background.foreground(earlier.seen)
        if not (sizes(changes).min(axis=1, initial=np.inf) >= _LEAST_SIDE).any():
            return earlier
    assert background.picture is not None
    whole = size * np.array([0, 0, 1, 1], np.float32)
    found = detect_in(background.picture, whole, MOST_PIXELS, size, detector)
    # Shown an empty scene, the detector tends to name the scene itself.
    largest = np.where(np.isin(found.names, _NEAR_THINGS), 0.5, 0.1) * areas(whole)
    things = (found.scores >= _LEAST_SCORE) & (areas(found.boxes) < largest)
    things &= sizes(found.boxes).prod(axis=1) > _LEAST_SIDE**2
    found = distinct(found.chosen(things))
    made = _latest[detector] = Survey(background.as_frame(), found)
    return made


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
