"""From sightings to one path for each thing, with a box in every frame."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Boxes, areas, as_boxes, box_iou, sizes
from vidwhen.tracking.chains import Chain, find_chains, name_of
from vidwhen.tracking.looks import Looks
from vidwhen.tracking.motion import Motion, Sides
from vidwhen.tracking.sightings import Sighting

_GONE_SECONDS = 1.2
_MOST_BLIND_FRAMES = 3


@dataclass(eq=False)
class Path:
    """A thing in consecutive frames of a take."""

    first: int
    boxes: Boxes
    sightings: Chain
    name: str
    score: float
    moves: bool = True

    @property
    def frames(self) -> range:
        return range(self.first, self.first + len(self.boxes))

    def box_in(self, index: int) -> Sides:
        """Before its first frame and after its last, it is where it was then."""
        return np.asarray(self.boxes[min(max(index - self.first, 0), len(self.boxes) - 1)])

    def during(self, frames: range) -> Boxes:
        return self.boxes[frames.start - self.first : frames.stop - self.first]


def find_paths(motion: Motion, looks: Looks) -> list[Path]:
    chains = find_chains(motion, looks)
    looked = np.array(list(looks))
    return [_filled(motion, stay, looked) for chain in chains for stay in _stays(motion, chain)]


def _stays(motion: Motion, chain: Chain) -> list[Chain]:
    """A chain, split wherever its thing was gone: out of the picture, or through a door."""
    stays = [[chain[0]]]
    for one, other in itertools.pairwise(chain):
        times = motion.times[one.index : other.index + 1]
        if times[-1] - times[0] > _GONE_SECONDS and min(one.filled, other.filled) > 0.15:
            boxes = motion.clipped(_between(motion, one, other))
            empty = [motion.filled(i, box) < 0.03 for i, box in enumerate(boxes, one.index + 1)]
            at_edge = ((boxes < 2) | (boxes > motion.size - 2)).any(axis=1)
            # Otherwise it may only be passing behind something.
            left = at_edge | (box_iou(one.box[None], other.box[None])[0, 0] > 0.3)
            if np.diff(times) @ (empty * np.where(left, 1, 0.3)) > _GONE_SECONDS:
                stays.append([])
        stays[-1].append(other)
    return stays


def _filled(motion: Motion, chain: Chain, looked: NDArray[np.intp]) -> Path:
    before, after = _beyond(motion, chain[0], -1, looked), _beyond(motion, chain[-1], 1, looked)
    between = [_between(motion, *pair) for pair in itertools.pairwise(chain)]
    boxes = motion.clipped(np.vstack([before[::-1], chain[0].box, *between, after]))
    # A trail that leaves the picture and is bent back can have no width on the way.
    boxes[:, :2] = np.minimum(boxes[:, :2], motion.size[:2] - 1)
    boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2] + 1)
    return Path(chain[0].index - len(before), as_boxes(boxes), chain, *name_of(chain))


def _between(motion: Motion, one: Sighting, other: Sighting) -> Boxes:
    """The boxes after the one sighting, up to the other: each trail, bent to meet its goal."""
    times = motion.times[one.index : other.index + 1]
    share = ((times - times[0]) / (times[-1] - times[0]))[:, None]
    forwards = as_boxes([step.box for step in one.trail(motion, other.index)])
    backwards = as_boxes([step.box for step in other.trail(motion, one.index)])[::-1]
    forwards, backwards = motion.clipped(forwards), motion.clipped(backwards)
    errors = other.box - forwards[-1], one.box - backwards[0]
    size = np.sqrt(areas(one.box) + areas(other.box))
    trust = [np.exp(-((3 * np.abs(error).mean() / size) ** 2)) for error in errors]
    guesses = (
        forwards + share * errors[0],
        backwards + (1 - share) * errors[1],
        one.box + share * (other.box - one.box),
    )
    return as_boxes(np.average(guesses, axis=0, weights=[*trust, 0.05])[1:])


def _beyond(motion: Motion, sighting: Sighting, direction: int, looked: NDArray[np.intp]) -> Boxes:
    """Where it goes after its last sighting, or was before its first, for as long as it shows."""
    boxes, shown, index = list[Boxes](), 0, sighting.index + direction
    last_shown = motion.times[sighting.index]
    misses = looked[(looked - sighting.index) * direction > 0][::direction]
    stop = misses[1] if len(misses) > 1 else len(motion.frames) if direction > 0 else -1
    while index != stop and len(boxes) - shown <= _MOST_BLIND_FRAMES:
        step = sighting.trail(motion, index)[-1]
        visible = motion.clipped(step.box)
        if areas(visible) < 0.25 * areas(step.box) or sizes(visible).min() < 2:
            break
        if motion.backgrounds[index] is None and len(boxes) >= 10:
            break  # with no background, nothing tells that it has gone
        if len(boxes) > shown and abs(motion.times[index] - last_shown) > _GONE_SECONDS:
            break
        boxes.append(visible)
        if step.followed and motion.filled(index, visible) > max(0.4 * sighting.filled, 0.1):
            shown, last_shown = len(boxes), motion.times[index]
        index += direction
    return as_boxes(boxes[:shown])


def shares_hidden(path: Path, others: list[Path]) -> NDArray[np.float32]:
    """[frames] the most of its box that lies in any one of the others."""
    shares = np.zeros(len(path.boxes), np.float32)
    for other in others:
        frames = range(max(path.first, other.first), min(path.frames.stop, other.frames.stop))
        if frames:
            mine, theirs = path.during(frames), other.during(frames)
            shared = np.hstack([np.maximum(mine, theirs)[:, :2], np.minimum(mine, theirs)[:, 2:]])
            place = slice(frames.start - path.first, frames.stop - path.first)
            shares[place] = np.maximum(shares[place], areas(shared) / np.maximum(areas(mine), 1))
    return shares
