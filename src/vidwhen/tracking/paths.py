"""From sightings to one path for each thing, with a box in every frame."""

import itertools
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Boxes, areas, as_boxes, centres, sizes
from vidwhen.tracking.activity import travels
from vidwhen.tracking.classes import can_be_one, family_of, is_alive
from vidwhen.tracking.colours import Colours, unit
from vidwhen.tracking.linking import link
from vidwhen.tracking.looks import Looks
from vidwhen.tracking.matching import best_pairs
from vidwhen.tracking.motion import Motion, Points
from vidwhen.tracking.sightings import Sighting

Chain = list[Sighting]
"""Sightings of one thing, in order."""

_HIDDEN_SECONDS = 5.0
_MOST_BLIND_FRAMES = 3
_LEAST_SECONDS = 0.4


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
    chains = _chains(motion, looks)
    for seconds in (1.6, _HIDDEN_SECONDS):
        chains = _bridged(motion, chains, seconds)
    paths = [_filled(motion, chain) for chain in chains]
    paths.sort(key=lambda path: (-sum(s.sure for s in path.sightings), -areas(path.boxes).sum()))
    kept: list[Path] = []
    for path in paths:
        _trim_where_taken(path, kept)
        if _is_thing(motion, path) and not _is_part(path, kept):
            path.moves = is_alive(path.name) or travels(path.boxes, motion.size)
            kept.append(path)
    return kept


def mean_colours(chain: Chain) -> Colours:
    return unit(np.sum([s.colours * (1 if s.clear else 0.2) for s in chain], axis=0))


def _chains(motion: Motion, looks: Looks) -> list[Chain]:
    chains: list[Chain] = []
    going: list[Chain] = []
    for sightings in looks.values():
        pairs = link(motion, [chain[-1] for chain in going], sightings)
        continued = {column: going[row] for row, column in pairs}
        going = [continued.get(column, []) for column in range(len(sightings))]
        chains += [chain for chain in going if not chain]
        for chain, sighting in zip(going, sightings, strict=True):
            chain.append(sighting)
    return [chain for chain in chains if any(s.filled > 0.15 for s in chain)]


def _bridged(motion: Motion, chains: list[Chain], seconds: float) -> list[Chain]:
    """Joins chains across the time for which their thing was hidden, or missed."""
    times = motion.times
    ends, starts = (times[[chain[at].index for chain in chains]] for at in (-1, 0))
    gaps = starts - ends[:, None]
    fits = np.zeros(gaps.shape)
    leaving = [_End(motion, chain[::-1]) for chain in chains]
    coming = [_End(motion, chain) for chain in chains]
    for row, column in zip(*np.nonzero((gaps > 0) & (gaps <= seconds)), strict=True):
        fits[row, column] = _fit(motion, leaving[row], coming[column], gaps[row, column])
    following = dict(best_pairs(fits, 0.01))
    joined = []
    for head in sorted(set(range(len(chains))) - set(following.values())):
        joined.append(list(chains[head]))
        while (head := following.get(head, -1)) >= 0:
            joined[-1] += chains[head]
    return joined


class _End:
    """One end of a chain, which is given with that end first."""

    def __init__(self, motion: Motion, chain: Chain) -> None:
        self.sighting, self.colours = chain[0], mean_colours(chain[:8])
        self.name, self.weight = _name(chain)[0], min(sum(s.sure for s in chain), 3) / 3
        self.centre, self.size = centres(chain[0].box), sizes(chain[0].box)
        times, index = motion.times, chain[0].index
        near = [s for s in chain[1:3] if abs(times[s.index] - times[index]) < 2.5]
        if near:
            other, box = near[-1].index, near[-1].box
        else:
            other = index + 2 if index + 2 < len(times) else max(index - 2, 0)
            box = chain[0].trail(motion, other)[-1].box
        self.velocity: Points = (centres(box) - self.centre) / (times[other] - times[index] or 1)


def _fit(motion: Motion, leaving: _End, coming: _End, gap: float) -> float:
    """Above 0 where one thing is likelier than two."""
    size = np.sqrt(np.maximum(leaving.size, coming.size).prod())
    moved = coming.centre - leaving.centre
    guesses = (leaving.velocity, coming.velocity, (leaving.velocity + coming.velocity) / 2)
    misses = [np.hypot(*(moved - gap * velocity)) for velocity in guesses]
    speed = max(np.hypot(*leaving.velocity), np.hypot(*coming.velocity))
    slack = size * (0.6 + 0.15 * gap) + 0.25 * speed * gap
    miss = (min(misses) + np.mean(misses)) / 2 / slack
    if miss > 2.5 or not can_be_one(leaving.name, coming.name):
        return 0
    for end, direction in ((leaving, 1), (coming, -1)):
        ahead = end.centre + direction * end.velocity * gap / 2
        if ((ahead < 0) | (ahead > motion.size[:2])).any():
            return 0
    resized = np.abs(np.log(leaving.size / coming.size)).min()
    likeness = float(leaving.colours @ coming.colours)
    fit = 1.4 - miss - resized - 0.08 * gap + 6 * (likeness - 0.95)
    return float(fit * (1 + leaving.weight * coming.weight))


def _filled(motion: Motion, chain: Chain) -> Path:
    before, after = _beyond(motion, chain[0], -1), _beyond(motion, chain[-1], 1)
    between = [_between(motion, *pair) for pair in itertools.pairwise(chain)]
    boxes = motion.clipped(np.vstack([before[::-1], chain[0].box, *between, after]))
    return Path(chain[0].index - len(before), as_boxes(boxes), chain, *_name(chain))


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


def _beyond(motion: Motion, sighting: Sighting, direction: int) -> Boxes:
    """Where it goes after its last sighting, or was before its first, for as long as it shows."""
    boxes, shown, index = [], 0, sighting.index + direction
    while 0 <= index < len(motion.frames) and len(boxes) - shown <= _MOST_BLIND_FRAMES:
        step = sighting.trail(motion, index)[-1]
        visible = motion.clipped(step.box)
        if areas(visible) < 0.25 * areas(step.box) or sizes(visible).min() < 2:
            break
        if motion.backgrounds[index] is None and len(boxes) >= 10:
            break  # with no background, nothing tells that it has gone
        boxes.append(visible)
        if step.followed and motion.filled(index, visible) > max(0.4 * sighting.filled, 0.1):
            shown = len(boxes)
        index += direction
    return as_boxes(boxes[:shown])


def _name(chain: Chain) -> tuple[str, float]:
    """The commonest name of the commonest family, and that family's mean score."""
    families, names = Counter[str](), Counter[str]()
    for sighting in chain:
        if sighting.name:
            families[family_of(sighting.name) or sighting.name] += sighting.score  # type: ignore[assignment]
            names[sighting.name] += sighting.score  # type: ignore[assignment]
    if not families:
        return "", 0
    family, total = families.most_common(1)[0]
    name = next(name for name, _ in names.most_common() if (family_of(name) or name) == family)
    return name, total / len(chain)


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
    sure = sum(sighting.sure for sighting in path.sightings)
    return bool((_shares(path, others) > 0.6).mean() > (0.85 if sure > 1 else 0.4))


def _is_thing(motion: Motion, path: Path) -> bool:
    seconds = motion.times[path.frames[-1]] - motion.times[path.first]
    sure = [sighting for sighting in path.sightings if sighting.sure]
    if seconds < _LEAST_SECONDS or sizes(path.boxes).min() <= 0:
        return False
    if not travels(path.boxes, motion.size):
        filled = np.median([sighting.filled for sighting in path.sightings])
        return len(sure) >= 2 and filled > 0.3 and path.score > 0.6
    if len(sure) >= 2 or (sure and family_of(path.name)):
        return True
    # With no word from the detector, it must go well beyond its own size.
    reach = np.ptp(centres(path.boxes), axis=0) / np.median(sizes(path.boxes), axis=0)
    return bool(reach.max() > 1.5 or np.ptp(centres(path.boxes), axis=0).max() > 50)
