"""Lines and zones on the picture, as users give them."""

import itertools
import numbers
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from vidwhen.core.errors import VidwhenError
from vidwhen.core.numeric import Floats
from vidwhen.core.sentence import printable, quote

Point = tuple[float, float]

MAX_PLACES, MAX_POINTS, MAX_NAME_CHARACTERS = 50, 100, 100

_LEAST_LENGTH = 0.01
_SLACK = 0.011  # a side that was rounded to two places may end a little past the edge
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)%?")
_FORMS = {
    "line": "Give X1,Y1,X2,Y2 as fractions of the picture from its top left, such as 0.5,0,0.5,1.",
    "zone": "Give X,Y,W,H, or three or more points, as fractions of the picture from its top left, "
    "such as 0,0.6,0.35,0.4.",
}


@dataclass(frozen=True)
class Line:
    """What passes between its two points is counted."""

    name: str
    points: tuple[Point, Point]

    def directions(self, aspect: float) -> tuple[str, str]:
        """Towards lower and towards higher values, in a picture `aspect` times as wide as high."""
        (x1, y1), (x2, y2) = self.points
        return ("left", "right") if abs(y2 - y1) >= abs(x2 - x1) * aspect else ("up", "down")


@dataclass(frozen=True)
class Zone:
    """A polygon that does not cross itself."""

    name: str
    points: tuple[Point, ...]


def as_lines(given: object) -> list[Line]:
    return [_line(name, values) for name, values in _named("line", given)]


def as_zones(given: object) -> list[Zone]:
    return [_zone(name, values) for name, values in _named("zone", given)]


def turn(origin: Floats, towards: Floats, points: Floats) -> Floats:
    """Twice the signed area of each triangle: its sign says which side a point is on."""
    along, off = towards - origin, points - origin
    return np.asarray(along[..., 0] * off[..., 1] - along[..., 1] * off[..., 0])


def _named(what: str, given: object) -> Iterator[tuple[str, list[float]]]:
    """From "name=numbers", numbers, a list of either, or a dict of names to numbers."""
    entries: list[tuple[object, object]]
    if isinstance(given, Mapping):
        entries = list(given.items())
    else:
        several = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
        if isinstance(given, str) or (several and isinstance(several[0], numbers.Real)):
            several = [given if isinstance(given, str) else several]
        elif not isinstance(given, Iterable):
            raise VidwhenError(f"`{what}s` must be a list or a dict. {_FORMS[what]}")
        entries = [e.rpartition("=")[::2] if isinstance(e, str) else ("", e) for e in several]
    if len(entries) > MAX_PLACES:
        raise VidwhenError(f"There are {len(entries):,} {what}s. Give {MAX_PLACES} at most.")
    taken = set[str]()
    for number, (called, value) in enumerate(entries, 1):
        name = printable(" ".join(str(called).split())) or str(number)
        if len(name) > MAX_NAME_CHARACTERS:
            raise VidwhenError(f"A {what}'s name has at most {MAX_NAME_CHARACTERS} characters.")
        if name in taken:
            raise VidwhenError(f"Two {what}s are called {quote(name)}. Give each its own name.")
        taken.add(name)
        values = _numbers(what, value)
        if not all(0 <= value <= 1 for value in values):
            raise VidwhenError(f"The {what} {quote(name)} lies outside the picture. {_FORMS[what]}")
        yield name, values


def _numbers(what: str, value: object) -> list[float]:
    if isinstance(value, str):
        text = unicodedata.normalize("NFKC", value[:10_000])
        text = re.sub(r"\s+%", "%", re.sub(r"[()\[\]]", " ", text)).strip()
        apart = re.split(r"\s*;\s*|,?\s+", text)
        # Between semicolons or spaces 0,5 is a half, unless these are all corners, as 0,1 is.
        decimal = "." not in text and "%" not in text and len(apart) >= 4
        if decimal and not all(re.fullmatch("[01],[01]", word) for word in apart):
            words = [word.replace(",", ".") for word in apart]
        else:
            words = re.split(r"\s*[,;]\s*|\s+", text)
        if all(map(_NUMBER.fullmatch, words)):
            return [float(word.rstrip("%")) / 100 ** ("%" in word) for word in words]
    elif isinstance(value, Iterable):
        items = (v if isinstance(v, Iterable) and not isinstance(v, str) else [v] for v in value)
        flat = list(itertools.chain.from_iterable(items))
        if all(isinstance(number, numbers.Real) for number in flat):
            return list(map(float, flat))
    raise VidwhenError(f"{quote(str(value))} is not a {what}. {_FORMS[what]}")


def _line(name: str, values: list[float]) -> Line:
    if len(values) != 4:
        raise VidwhenError(f"The line {quote(name)} has {len(values)} numbers. {_FORMS['line']}")
    x1, y1, x2, y2 = values
    if np.hypot(x2 - x1, y2 - y1) < _LEAST_LENGTH:
        raise VidwhenError(f"The line {quote(name)} has no length. Give it two different points.")
    if (x1 == x2 and x1 in (0, 1)) or (y1 == y2 and y1 in (0, 1)):
        raise VidwhenError(
            f"The line {quote(name)} lies along the picture's edge, where nothing is seen to cross "
            "it. Move it inwards."
        )
    return Line(name, ((x1, y1), (x2, y2)))


def _zone(name: str, values: list[float]) -> Zone:
    zone = f"The zone {quote(name)}"
    if len(values) == 4:
        x, y, width, height = values
        if max(x + width, y + height) > 1 + _SLACK:
            raise VidwhenError(
                f"{zone} runs out of the picture. Its last two numbers are a width and a height, "
                "not a corner."
            )
        right, bottom = min(x + width, 1), min(y + height, 1)
        values = [x, y, right, y, right, bottom, x, bottom]
    if len(values) < 6 or len(values) % 2:
        raise VidwhenError(f"{zone} has {len(values)} numbers. {_FORMS['zone']}")
    if len(values) > 2 * MAX_POINTS:
        raise VidwhenError(f"{zone} has {len(values) // 2:,} points. Give {MAX_POINTS} at most.")
    given = list(zip(values[::2], values[1::2], strict=True))
    # A point that is given twice, as to close the outline, makes no side.
    points = [point for n, point in enumerate(given) if point != given[(n + 1) % len(given)]]
    starts = np.array(points, float).reshape(-1, 2)
    ends = np.roll(starts, -1, axis=0)
    if _crosses_itself(starts, ends):
        raise VidwhenError(f"{zone} crosses itself. Give its points in order round its edge.")
    if abs(turn(np.zeros(2), starts, ends).sum()) / 2 < _LEAST_LENGTH**2:
        raise VidwhenError(f"{zone} has no area. Make it larger.")
    return Zone(name, tuple(points))


def _crosses_itself(starts: Floats, ends: Floats) -> bool:
    """Whether two sides that are not neighbours meet, even at a corner."""
    first, second = np.triu_indices(len(starts), 2)
    apart = second - first < len(starts) - 1
    a, b, c, d = (points[sides[apart]] for sides in (first, second) for points in (starts, ends))
    straddle = (turn(a, b, c) * turn(a, b, d) <= 0) & (turn(c, d, a) * turn(c, d, b) <= 0)
    near = (np.minimum(a, b) <= np.maximum(c, d)) & (np.minimum(c, d) <= np.maximum(a, b))
    return bool((straddle & near.all(axis=1)).any())
