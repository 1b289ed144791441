"""A rectangle of the upright picture, to which a search is confined."""

import math
import re
import unicodedata
from dataclasses import astuple, dataclass

from vidwhen.core.errors import VidwhenError

_LEAST_SIDE = 0.01
_SLACK = 0.011  # sides that were rounded to two places may add up to a little over 1
_FORM = "Give X,Y,W,H as fractions of the picture from its top left, such as 0.5,0,0.5,0.25."


@dataclass(frozen=True)
class Region:
    """In fractions of the picture's width and height, from its top left."""

    x: float
    y: float
    width: float
    height: float

    def __str__(self) -> str:
        return ",".join(f"{side:g}" for side in astuple(self))

    def box(self, width: int, height: int) -> tuple[slice, slice]:
        """Its rows and columns in a picture of that size. It has a pixel at least."""
        return _pixels(self.y, self.height, height), _pixels(self.x, self.width, width)


def checked_region(x: float, y: float, width: float, height: float) -> Region | None:
    """None stands for the whole picture."""
    given = Region(x, y, width, height)
    if not all(0 <= side <= 1 for side in astuple(given)):
        raise VidwhenError(f"The region {given} has a number that is not from 0 to 1. {_FORM}")
    if max(x + width, y + height) > 1 + _SLACK:
        raise VidwhenError(
            f"The region {given} runs out of the picture. Its last two numbers are a width and a "
            "height, not a corner."
        )
    sides = [round(abs(side), 4) for side in (x, y, min(width, 1 - x), min(height, 1 - y))]
    if min(sides[2:]) < _LEAST_SIDE:
        raise VidwhenError(
            f"The region {given} is too small. Make each side {_LEAST_SIDE} or more."
        )
    return None if sides == [0, 0, 1, 1] else Region(*map(float, sides))


def parse_region(text: str) -> Region | None:
    """From `0.5,0,0.5,0.25` or `50%,0,50%,25%`. Between semicolons or spaces, `0,5` is a half."""
    spelling = unicodedata.normalize("NFKC", text[:200]).strip().strip("()[]").strip()
    for separator in (r"\s*,\s*", r"\s*;\s*|,?\s+(?!%)"):
        words = [word.replace(",", ".") for word in re.split(separator, spelling)]
        if len(words) == 4 and all(re.fullmatch(r"-?(\d+\.?\d*|\.\d+) ?%?", w) for w in words):
            return checked_region(*(float(w.rstrip("%")) / 100 ** ("%" in w) for w in words))
    raise VidwhenError(f"{text[:50]!r} is not a region. {_FORM}")


def _pixels(start: float, length: float, size: int) -> slice:
    first = min(math.floor(start * size + 0.5), size - 1)
    return slice(first, min(max(math.floor((start + length) * size + 0.5), first + 1), size))
