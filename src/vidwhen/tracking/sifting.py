"""Which paths are things, and which are noise, parts, shadows or one thing twice."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Boxes, areas, centres, sizes
from vidwhen.tracking.activity import travels
from vidwhen.tracking.chains import name_of
from vidwhen.tracking.classes import can_be_one, family_of, is_alive
from vidwhen.tracking.looks import Looks
from vidwhen.tracking.motion import Motion
from vidwhen.tracking.paths import Path, shares_hidden

_LEAST_SECONDS, _GLIMPSE_SECONDS, _HANDOVER_SECONDS = 0.4, 1.3, 3.0
_INSECT_SIDE = 9  # pixels
_ARMS_LENGTH = np.array([-0.5, -0.5, 0.5, 0.5], np.float32)  # of a thing's size


def sifted(motion: Motion, paths: list[Path], looks: Looks) -> list[Path]:
    """The best attested are judged first, and the rest against them."""
    looked = np.array(list(looks))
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
    if seconds < _LEAST_SECONDS:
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
