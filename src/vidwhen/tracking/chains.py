"""Joining sightings into a chain for each thing: the plain links first, then the doubtful ones.

By then a chain has a speed and a mean colour, which tell apart two things that cross.
"""

import math
from collections import defaultdict

import numpy as np

from vidwhen.core.boxes import centres, sizes
from vidwhen.tracking.classes import can_be_one, family_of
from vidwhen.tracking.colours import Colours, unit
from vidwhen.tracking.linking import flow_fits
from vidwhen.tracking.looks import Looks
from vidwhen.tracking.matching import best_pairs, plain_pairs
from vidwhen.tracking.motion import Motion
from vidwhen.tracking.sightings import Sighting

Chain = list[Sighting]
"""Sightings of one thing, in order."""

_PLAIN_FIT, _PLAIN_LEAD = 0.33, 0.2
_ROUNDS = ((1.2, 0.9), (1.2, 0.4), (2.5, 0.3), (5.0, 0.01))  # the longest gap, and the least fit
_RECENT_SECONDS = 1.6  # over which a chain's speed is taken
# How far a thing may be from where it was heading:
_SLACK_SIZES, _SLACK_SIZES_A_SECOND, _SLACK_OF_WAY = 0.7, 0.15, 0.22
# The terms of a fit, beside that distance, the change of size and the flow's own fit:
_PRIOR, _PRICE_A_SECOND, _COLOUR_WEIGHT, _USUAL_LIKENESS = 1.4, 0.08, 6, 0.95
_DOUBT = 0.35  # the share of its fit that an end loses if the detector was never sure of it


def find_chains(motion: Motion, looks: Looks) -> list[Chain]:
    chains: list[Chain] = []
    going: list[Chain] = []
    flows: dict[tuple[Sighting, Sighting], float] = {}
    for sightings in looks.values():
        earlier = [chain[-1] for chain in going]
        fits = flow_fits(motion, earlier, sightings)
        flows |= {(earlier[a], sightings[b]): fits[a, b] for a, b in np.argwhere(fits > 0)}
        continued = {
            column: going[row] for row, column in plain_pairs(fits, _PLAIN_FIT, _PLAIN_LEAD)
        }
        going = [continued.get(column, []) for column in range(len(sightings))]
        chains += [chain for chain in going if not chain]
        for chain, sighting in zip(going, sightings, strict=True):
            chain.append(sighting)
    chains = [chain for chain in chains if any(s.filled > 0.15 for s in chain)]
    for seconds, least in _ROUNDS:
        chains = _bridged(motion, chains, flows, seconds, least)
    return chains


def mean_colours(chain: Chain) -> Colours:
    return unit(np.sum([s.colours * (1 if s.clear else 0.2) for s in chain], axis=0))


def name_of(chain: Chain) -> tuple[str, float]:
    """The commonest name of the commonest family, and that family's mean score."""
    families = defaultdict[str, dict[str, float]](lambda: defaultdict(float))
    for sighting in chain:
        families[family_of(sighting.name) or sighting.name][sighting.name] += sighting.score
    names = max(families.values(), key=lambda scores: sum(scores.values()))
    score = sum(names.values()) / len(chain)
    return (max(names, key=lambda name: names[name]), score) if score >= 0.2 else ("", 0)


def _bridged(
    motion: Motion,
    chains: list[Chain],
    flows: dict[tuple[Sighting, Sighting], float],
    seconds: float,
    least: float,
) -> list[Chain]:
    """Joins chains across the time for which their thing was in doubt, hidden or missed."""
    ends, starts = (motion.times[[chain[at].index for chain in chains]] for at in (-1, 0))
    gaps = starts - ends[:, None]
    fits = np.zeros(gaps.shape)
    leaving = [_End(motion, chain[::-1]) for chain in chains]
    coming = [_End(motion, chain) for chain in chains]
    for row, column in np.argwhere((gaps > 0) & (gaps <= seconds)).tolist():
        flow = flows.get((chains[row][-1], chains[column][0]), 0)
        fits[row, column] = _fit(motion, leaving[row], coming[column], gaps[row, column], flow)
    following = dict(best_pairs(fits, least))
    joined = []
    for head in sorted(set(range(len(chains))) - set(following.values())):
        joined.append(list(chains[head]))
        while (head := following.get(head, -1)) >= 0:
            joined[-1] += chains[head]
    return joined


class _End:
    """One end of a chain, which is given with that end first. Points are complex numbers."""

    def __init__(self, motion: Motion, chain: Chain) -> None:
        times, index = motion.times, chain[0].index
        self.background, self.name = motion.backgrounds[index], name_of(chain)[0]
        lit_alike = [s for s in chain[:8] if motion.backgrounds[s.index] is self.background]
        self.colours = mean_colours(lit_alike)
        self.whole = any(s.whole for s in chain[:3])
        self.sure = min(sum(s.sure for s in chain), 2) / 2
        self.centre = complex(*centres(chain[0].box))
        self.width, self.height = np.median([sizes(s.box) for s in chain[:3]], axis=0).tolist()
        if (
            near := [s for s in chain[1:] if abs(times[s.index] - times[index]) < _RECENT_SECONDS]
            or chain[1:2]
        ):
            other, box = near[-1].index, near[-1].box
        else:
            other = index + 3 if index + 3 < len(times) else max(index - 3, 0)
            box = chain[0].trail(motion, other)[-1].box
        self.velocity = (complex(*centres(box)) - self.centre) / float(
            times[other] - times[index] or 1
        )


def _fit(motion: Motion, leaving: _End, coming: _End, gap: float, flow: float) -> float:
    """Above 0 where one thing is likelier than two."""
    size = math.sqrt(max(leaving.width, coming.width) * max(leaving.height, coming.height))
    guesses = (leaving.velocity, coming.velocity, (leaving.velocity + coming.velocity) / 2)
    misses = [abs(coming.centre - leaving.centre - gap * velocity) for velocity in guesses]
    speed = max(abs(leaving.velocity), abs(coming.velocity))
    slack = size * (_SLACK_SIZES + _SLACK_SIZES_A_SECOND * gap) + _SLACK_OF_WAY * speed * gap
    miss = (min(misses) + sum(misses) / 3) / 2 / slack
    if flow > _PLAIN_FIT:
        miss = min(miss, 1)  # what nears the camera speeds up, and the flow has seen that
    if miss > 3 or not can_be_one(leaving.name, coming.name):
        return 0
    for point in (
        leaving.centre + leaving.velocity * gap / 2,
        coming.centre - coming.velocity * gap / 2,
    ):
        if not (0 < point.real < motion.size[0] and 0 < point.imag < motion.size[1]) and not flow:
            return 0
    resized = (
        abs(math.log(leaving.width / coming.width))
        + 2 * abs(math.log(leaving.height / coming.height))
    ) / 3
    same_light = leaving.background is coming.background
    likeness = float(leaving.colours @ coming.colours) if same_light else _USUAL_LIKENESS
    if not (leaving.whole and coming.whole):
        resized, likeness = resized / 2, (likeness + _USUAL_LIKENESS) / 2
    fit = (
        _PRIOR
        - miss
        - resized
        - _PRICE_A_SECOND * gap
        + _COLOUR_WEIGHT * (likeness - _USUAL_LIKENESS)
        + flow
    )
    return fit * (1 - _DOUBT * (2 - leaving.sure - coming.sure))
