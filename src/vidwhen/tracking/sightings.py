"""One look by the detector: where it looks, and what it and the blobs there show."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from vidwhen.core.boxes import (
    Boxes,
    Detections,
    Detector,
    areas,
    as_boxes,
    box_iou,
    share_inside,
    sizes,
)
from vidwhen.core.track import MOST_AT_ONCE
from vidwhen.media.picture import Pixels
from vidwhen.tracking.classes import PERSON, can_be_one, family_of
from vidwhen.tracking.colours import Colours, colours_of
from vidwhen.tracking.crops import brightened
from vidwhen.tracking.motion import Motion, Sides, Step, pixels_of
from vidwhen.tracking.stacking import clean_picture

SURE = 0.8
"""The detector's score from which a box may begin a track."""
MOST_PIXELS = 640 * 360

_LEAST_PIXELS = 320 * 224
_THING_SIDE = 44  # pixels that the detector needs across a small thing
_MOST_ZOOM = 2.0
_DOUBTFUL = 0.4
_LEAST_FILLED = 0.2
_SAME_IOU = 0.6


@dataclass(eq=False)
class Sighting:
    """A box in one frame, from the detector or, with no name, from a blob."""

    index: int
    box: Sides
    name: str
    score: float
    filled: float
    """The share of it that is foreground."""
    colours: Colours
    clear: bool = True
    """Whether it overlaps no other."""
    whole: bool = True
    """False where the picture's edge cuts it."""
    trails: dict[int, list[Step]] = field(default_factory=dict)
    """Where the flow takes it, forwards (1) and backwards (-1)."""

    @property
    def sure(self) -> bool:
        return self.score >= SURE and self.filled >= _LEAST_FILLED

    def trail(self, motion: Motion, index: int) -> list[Step]:
        """A step for each frame from its own to that one."""
        direction, count = (1 if index >= self.index else -1), abs(index - self.index) + 1
        steps = self.trails.setdefault(direction, [Step(self.box, None, True)])
        while len(steps) < count:
            at = self.index + direction * (len(steps) - 1)
            steps.append(motion.carry(steps[-1], at, direction))
        return steps[:count]


def look(
    motion: Motion, index: int, blobs: Boxes, parked: Detections | None, detector: Detector
) -> list[Sighting]:
    """`blobs` are the frame's that matter. With none, the detector sees the whole picture."""
    region, pixels = _region(blobs, motion.size)
    found = detect_in(clean_picture(motion, index, region), region, pixels, motion.size, detector)
    found = distinct(found.chosen(found.scores >= _DOUBTFUL))
    if parked is not None:
        families = [np.array(list(map(family_of, d.names)), str) for d in (found, parked)]
        alike = families[0][:, None] == families[1]
        found = found.chosen(~(alike & (box_iou(found.boxes, parked.boxes) > _SAME_IOU)).any(1))
    sightings = []
    for box, name, score in zip(found.boxes, found.names, found.scores, strict=True):
        filled = motion.filled(index, box)
        if not family_of(name) and areas(box) > 0.7 * motion.size[:2].prod():
            continue  # it has named the scene
        if filled >= _LEAST_FILLED or (family_of(name) and score >= SURE):
            colours = colours_of(motion, index, box)
            sightings.append(Sighting(index, box, str(name), float(score), filled, colours))
    sightings = [one for one in sightings if not _is_within_another(motion, one, sightings)]
    sightings = _with_blobs(motion, index, blobs, sightings)[:MOST_AT_ONCE]
    boxes = as_boxes([sighting.box for sighting in sightings])
    for sighting, covered in zip(sightings, share_inside(boxes, boxes).sum(axis=1), strict=True):
        sighting.clear = bool(covered < 1.15)
        sighting.whole = bool(((sighting.box > 2) & (sighting.box < motion.size - 2)).all())
    return sightings


def detect_in(
    picture: Pixels, region: Sides, pixels: float, size: Sides, detector: Detector
) -> Detections:
    """In a region scaled to about that many pixels. A box that the region cuts is left out."""
    part = picture[pixels_of(region / size * np.tile(picture.shape[1::-1], 2))]
    zoom = min(math.sqrt(pixels / (part.shape[0] * part.shape[1])), _MOST_ZOOM)
    shape = [max(round(side * zoom / 32), 2) * 32 for side in part.shape[1::-1]]
    part = cv2.resize(part, shape, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    found = detector.detect(brightened(part))
    boxes = found.boxes * np.tile(sizes(region), 2) + np.tile(region[:2], 2)
    inner = (region > 0) & (region < size)
    whole = ~(inner & (np.abs(boxes - region) < 1.5)).any(axis=1) & (sizes(boxes).min(axis=1) > 2)
    return Detections(boxes, found.names, found.scores).chosen(whole)


def distinct(found: Detections) -> Detections:
    """One box for each thing, the surest first. What a person wears or holds is part of them."""
    found = found.chosen(np.argsort(-found.scores, kind="stable"))
    overlaps, inside = box_iou(found.boxes, found.boxes), share_inside(found.boxes, found.boxes)
    people = (found.names == PERSON) & (found.scores >= SURE)
    kept: list[int] = []
    for row, name in enumerate(found.names):
        if not family_of(name) and (inside[row, people] > 0.3).any():
            continue
        doubtful = found.scores[row] < SURE
        same = (overlaps[row] > _SAME_IOU) | (doubtful & (inside[row] > 0.8))
        if not any(same[other] and can_be_one(name, found.names[other]) for other in kept):
            kept.append(row)
    return found.chosen(np.array(kept, int))


def _region(blobs: Boxes, size: Sides) -> tuple[Sides, float]:
    """The part of the picture to look at, and how many pixels its smallest thing calls for."""
    if not len(blobs):
        return size * np.array([0, 0, 1, 1], np.float32), MOST_PIXELS
    low, high = blobs[:, :2].min(axis=0), blobs[:, 2:].max(axis=0)
    # The detector was trained on whole scenes, and names a thing worse without its surroundings.
    extent = np.minimum(np.maximum(high - low + 0.15 * size[:2], 0.45 * size[:2]), size[:2])
    corner = np.clip((low + high - extent) / 2, 0, size[:2] - extent)
    region = np.concatenate([np.floor(corner / 16) * 16, np.ceil((corner + extent) / 16) * 16])
    region = np.minimum(region, size).astype(np.float32)
    pixels = areas(region) * _THING_SIDE**2 / areas(blobs).min()
    return region, float(np.clip(pixels, _LEAST_PIXELS, MOST_PIXELS))


def _is_within_another(motion: Motion, one: Sighting, others: list[Sighting]) -> bool:
    """Whether a larger box holds little more foreground, as a mouse's with its tail does."""
    inside = share_inside(one.box[None], as_boxes([other.box for other in others]))[0]
    return any(
        share > 0.85
        and other.sure
        and areas(other.box) > areas(one.box)
        and can_be_one(one.name, other.name)
        and one.filled * areas(one.box) > 0.7 * other.filled * areas(other.box)
        for other, share in zip(others, inside, strict=True)
    )


def _with_blobs(motion: Motion, index: int, blobs: Boxes, named: list[Sighting]) -> list[Sighting]:
    """A blob is a thing too, unless people, animals or vehicles account for it.

    Other names are not trusted so far: from above, a car's windows are three suitcases.
    """
    for blob in blobs[np.argsort(-areas(blobs))]:
        moving = [sighting for sighting in named if sighting.filled >= _LEAST_FILLED]
        boxes = as_boxes([sighting.box for sighting in moving])
        trusted = np.array([bool(family_of(s.name)) or not s.name for s in moving], bool)
        inside, overlaps = share_inside(boxes, blob[None])[:, 0], box_iou(blob[None], boxes)[0]
        covering = share_inside(blob[None], boxes)[0]
        sure = np.array([sighting.sure for sighting in moving], bool)
        if covering[trusted].sum() > 0.4 or (trusted & sure & (inside > 0.6)).any():
            continue
        if (sure & (covering > 0.7)).any():
            continue
        parts = [moving[row] for row in np.flatnonzero((inside > 0.5) | (overlaps > 0.3))]
        named = [sighting for sighting in named if sighting not in parts]
        like = moving[overlaps.argmax()] if overlaps.max(initial=0) > 0.5 else None
        name, score = (like.name, like.score) if like else ("", 0.0)
        filled, colours = motion.filled(index, blob), colours_of(motion, index, blob)
        named.append(Sighting(index, blob, name, score, filled, colours))
    return named
