"""From sightings to one path for each thing, with a box in every frame."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Boxes, areas, as_boxes, box_iou, centres, sizes
from vidwhen.tracking.activity import travels
from vidwhen.tracking.chains import Chain, find_chains, name_of
from vidwhen.tracking.classes import can_be_one, family_of, is_alive
from vidwhen.tracking.looks import Looks
from vidwhen.tracking.motion import Motion
from vidwhen.tracking.sightings import Sighting

_GONE_SECONDS, _HANDOVER_SECONDS = 1.2, 3.0
_MOST_BLIND_FRAMES = 3
_LEAST_SECONDS, _GLIMPSE_SECONDS = 0.4, 1.3
_INSECT_SIDE = 9  # pixels
_ARMS_LENGTH = np.array([-0.5, -0.5, 0.5, 0.5], np.float32)  # of a thing's size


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

    def during(self, frames: range) -> Boxes:
        return self.boxes[frames.start - self.first : frames.stop - self.first]


def find_paths(motion: Motion, looks: Looks) -> list[Path]:
    chains = find_chains(motion, looks)
    looked = np.array(list(looks))
    paths = [_filled(motion, stay, looked) for chain in chains for stay in _stays(motion, chain)]
    paths.sort(key=lambda path: (-sum(s.sure for s in path.sightings), -areas(path.boxes).sum()))
    kept: list[Path] = []
    for path in paths:
        _trim_where_taken(path, kept)
        if _is_thing(motion, path, looked) and not _is_part(path, kept):
            path.moves = is_alive(path.name) or travels(path.boxes, motion.size)
            kept.append(path)
    return _handed_over(motion, kept)


def _handed_over(motion: Motion, paths: list[Path]) -> list[Path]:
    """Joins a path to one that begins on the same thing shortly before it ends."""
    joined: list[Path] = []
    for path in sorted(paths, key=lambda path: path.first):
        for row, before in enumerate(joined):
            both = range(path.first, before.frames.stop)
            if (
                both
                and before.first < path.first
                and both.stop < path.frames.stop
                and np.ptp(motion.times[both]) < _HANDOVER_SECONDS
                and family_of(before.name) == family_of(path.name)
                and _hold_one_thing(motion, both, before.during(both), path.during(both))
            ):
                head = before.during(range(before.first, path.first))
                chain = [s for s in before.sightings if s.index < path.first] + path.sightings
                boxes = np.vstack([head, path.boxes])
                moves = before.moves or path.moves
                joined[row] = Path(before.first, boxes, chain, *name_of(chain), moves)
                break
        else:
            joined.append(path)
    return joined


def _hold_one_thing(motion: Motion, frames: range, some: Boxes, others: Boxes) -> bool:
    """Whether, frame by frame, most of the foreground in either box is in both."""
    shared = np.hstack([np.maximum(some, others)[:, :2], np.minimum(some, others)[:, 2:]])
    one, other, both = (
        sum(motion.mask(i, box).sum() for i, box in zip(frames, boxes, strict=True))
        for boxes in (some, others, shared)
    )
    return bool(both > 0.6 * max(one, other))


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


def _shares(path: Path, others: list[Path]) -> NDArray[np.float32]:
    """The same for the others that could be it."""
    doubtful = path.score < 0.5
    return shares_hidden(path, [o for o in others if doubtful or can_be_one(path.name, o.name)])


def _trim_where_taken(path: Path, others: list[Path]) -> None:
    """Past its sightings, a box that runs into another thing would go on with that one."""
    taken = np.flatnonzero(_shares(path, others) > 0.6) + path.first
    first = max(taken[taken < path.sightings[0].index], default=path.first - 1) + 1
    stop = min(taken[taken > path.sightings[-1].index], default=path.frames.stop)
    path.first, path.boxes = int(first), path.during(range(first, stop))


def _is_part(path: Path, others: list[Path]) -> bool:
    """Whether it is a piece of another thing, or its shadow, its reflection or its load."""
    sure = sum(sighting.sure for sighting in path.sightings)
    if not family_of(path.name) or path.score < 0.5:
        size = np.median(areas(path.boxes))
        larger = [
            replace(other, boxes=other.boxes + np.outer(np.sqrt(areas(other.boxes)), _ARMS_LENGTH))
            for other in others
            if np.median(areas(other.boxes)) > 2 * size
        ]
        if (shares_hidden(path, larger) > 0.3).mean() > 0.75:
            return True
    for other in others:
        # The detector may give a lorry one box, and its cab another.
        family = family_of(path.name)
        if family == family_of(other.name) and (family == "vehicle" or sure <= 2):
            held = shares_hidden(other, [path]) > 0.8
            if held.sum() > 0.7 * len(path.boxes) and (held[[0, -1]].any() or sure <= 2):
                return True
    return bool((_shares(path, others) > 0.6).mean() > (0.85 if sure > 2 else 0.4))


def _is_thing(motion: Motion, path: Path, looked: NDArray[np.intp]) -> bool:
    seconds = motion.times[path.frames[-1]] - motion.times[path.first]
    sure = [sighting for sighting in path.sightings if sighting.sure]
    if seconds < _LEAST_SECONDS or sizes(path.boxes).min() <= 0:
        return False
    ends = path.boxes[[0, -1]]
    at_edge = ((ends < 2) | (ends > motion.size - 2)).any()
    cut_short = path.first == 0 or path.frames.stop == len(motion.times)
    reach = np.ptp(centres(path.boxes), axis=0) / np.median(sizes(path.boxes), axis=0)
    if seconds < _GLIMPSE_SECONDS and reach.max() < 2 and not (at_edge or cut_short):
        return False  # a head above a sign, of someone who has a track already
    chances = ((looked >= path.first) & (looked < path.frames.stop)).sum()
    if len(sure) < 2 and len(path.sightings) <= chances / 2 - len(sure) / 2:
        return False
    if not travels(path.boxes, motion.size):
        filled = np.median([sighting.filled for sighting in path.sightings])
        seen_once = bool(sure) and chances == 1 and seconds >= 1 and is_alive(path.name)
        return bool((len(sure) >= 2 or seen_once) and filled > 0.3 and path.score > 0.6)
    if len(sure) >= 2 or (sure and family_of(path.name)):
        return True
    # With no word from the detector, it must show all the way, and go well beyond its own size.
    shown = [motion.filled(i, box) > 0.2 for i, box in zip(path.frames, path.boxes, strict=True)]
    if np.mean(shown) < 0.7 or np.median(sizes(path.boxes).max(axis=1)) < _INSECT_SIDE:
        return False
    return bool(reach.max() > 1.5 or np.ptp(centres(path.boxes), axis=0).max() > 50)
