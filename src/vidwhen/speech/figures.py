"""Whether a line gives the figures that a sentence asks for: "gate 42" is only like "gate 17"."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from vidwhen.speech.normalizing import CURRENCIES, MONTHS, WEEKDAYS
from vidwhen.speech.stemming import stems

_FEW_WORDS = 3  # in so few, a number is the point
_OFTEN_WORDS = {"1", "2", "3"}  # English "one", Portuguese "dos" and French "très"
_LEAST_LABEL = 4  # letters of a word that a number may belong to, such as "gate"


class Figures:
    """A sentence's numbers, months, days of the week and currencies. All words are stems."""

    def __init__(self, asked: Sequence[str]) -> None:
        self._numbers, self._is_short = _numbers(asked), len(asked) <= _FEW_WORDS
        self._named = [(kind, named) for kind in _kinds() if (named := kind.intersection(asked))]
        self._labels = [
            (label, number)
            for label, number in pairwise(asked)
            if number in self._numbers
            and len(label) >= _LEAST_LABEL
            and not any(label in kind for kind in _kinds())
        ]

    def __bool__(self) -> bool:
        return bool(self._numbers or self._named)

    def differ(self, said: Sequence[str]) -> bool:
        numbers = _numbers(said)
        missing = self._numbers - numbers
        is_needed = self._is_short and (self._labels or not missing <= _OFTEN_WORDS)
        if missing and (numbers - self._numbers or is_needed):
            return True
        if any(named.isdisjoint(said) and not kind.isdisjoint(said) for kind, named in self._named):
            return True
        pairs = set(pairwise(said))
        return any(
            pairs.isdisjoint([(label, number), (number, label)])
            and any((label, other) in pairs for other in numbers)
            for label, number in self._labels
        )


def _numbers(words: Sequence[str]) -> set[str]:
    return {word for word in words if word[0].isdecimal()}


@cache
def _kinds() -> list[set[str]]:
    return list(map(set, stems(list(map(" ".join, (MONTHS, WEEKDAYS, CURRENCIES.values()))))))
