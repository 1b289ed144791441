"""What each visit is called: by the vocabulary, by one of a user's names, or as it was taught."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.tracking.kinds import ANIMAL, KINDS, NOTHING, OBJECT, read_wanted
from vidwhen.visits.grouping import GROUPS, IN_GROUP, Bout, Visit, grouped

OTHER, SOMETHING = "other", "something"

_CLEAR = 0.6  # a kind's share of its group, under which a visit is called by the group
_FAMILIES = ("bird", "deer")  # before that, since their species share the chance out
_SURELY_ANOTHER = 0.85
_ALIKE = 0.85  # the cosine from which a visit takes a taught name. Other kinds stay under it.


@dataclass(frozen=True)
class Named:
    """A visit, and what it is called."""

    visit: Visit
    what: str
    score: float
    runner_up: str | None
    group: str | None
    """None where it is unknown."""
    corrected: bool = False
    struck: bool = False


@dataclass(frozen=True)
class Example:
    """How a visit that a user named looks."""

    name: str
    look: Floats


def by_vocabulary(visit: Visit, kinds: Floats) -> Named:
    chances = visit.mean(kinds)
    groups = chances @ IN_GROUP
    group = GROUPS[place := int(groups[:-1].argmax())]
    ranked = [k for k in np.argsort(-chances) if KINDS[k].group != NOTHING]
    best = next(k for k in ranked if KINDS[k].group == group)
    is_clear = chances[best] >= _CLEAR * groups[place]
    if groups[place] < 0.5 or (group == OBJECT and not is_clear):
        return Named(visit, SOMETHING, float(groups[:-1].sum()), KINDS[ranked[0]].name, None)
    if not is_clear:
        for name in _FAMILIES:
            if (chance := chances[list(read_wanted(name)[0].kinds)].sum()) >= _CLEAR * groups[
                place
            ]:
                return Named(visit, name, float(chance), KINDS[best].name, group)
        return Named(visit, group, float(groups[place]), KINDS[best].name, group)
    second = next(KINDS[k].name for k in ranked if k != best)
    return Named(visit, KINDS[best].name, float(chances[best]), second, group)


def by_choice(
    visit: Visit, kinds: Floats, names: Sequence[str], scores: Floats, gap: float
) -> list[Named]:
    """`scores` is [things, names]. Things that are surely of another name have their own visit."""
    choices = np.column_stack([scores, np.maximum(1 - scores.sum(axis=1), 0)])
    usual, heaviest = _best(visit.mean(choices)), max(bout.weight for bout in visit.bouts)

    def name_of(bout: Bout) -> int:
        best = _best(row := choices[bout.thing])
        # Two species seldom come together, and the far ones of a herd are often mistaken.
        is_seen_well = bout.group != ANIMAL or bout.weight >= heaviest / 2
        is_another = row[best] >= _SURELY_ANOTHER and row[usual] < 0.5 and is_seen_well
        return best if is_another else usual

    named, titles = [], [*names, OTHER]
    for part in grouped(visit.bouts, gap, name_of):
        start, end = part.span
        part.along = [bout for bout in visit.along if bout.span[0] < end and start < bout.span[1]]
        chances = part.mean(choices)
        if _best(chances) == len(names) and part.along:  # as a cyclist is, by the bicycle
            chances = max((choices[bout.thing] for bout in part.along), key=lambda row: -row[-1])
        best = _best(chances)
        second = next(place for place in np.argsort(-chances) if place != best)
        group = group_of(titles[best]) or by_vocabulary(part, kinds).group
        named.append(Named(part, titles[best], float(chances[best]), titles[second], group))
    return named


def as_taught(named: Named, look: Floats, examples: Sequence[Example]) -> Named:
    """It takes the name of the example that it is most like, if it is much like one."""
    ranked = sorted(((float(look @ e.look), e.name) for e in examples), reverse=True)
    if not ranked or ranked[0][0] < _ALIKE or ranked[0][1] == named.what:
        return named
    likeness, name = ranked[0]
    second = next((other for fit, other in ranked if other != name and fit >= _ALIKE), named.what)
    score = min(0.5 + 0.5 * (likeness - _ALIKE) / (1 - _ALIKE), 1)
    return replace(
        named, what=name, score=score, runner_up=second, group=group_of(name) or named.group
    )


def group_of(name: str) -> str | None:
    groups = {KINDS[kind].group for wanted in read_wanted(name) for kind in wanted.kinds}
    return groups.pop() if len(groups) == 1 else None


def _best(chances: Floats) -> int:
    """The last column, `other`, must outweigh all of the names together."""
    return len(chances) - 1 if chances[-1] > 0.5 else int(chances[:-1].argmax())
