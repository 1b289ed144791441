"""What callers pass, as the types that the rest takes. A wrong type gets a clear error."""

import numbers
import os
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import absolute
from vidwhen.core.period import Period, When, check_year
from vidwhen.core.region import Region, checked_region, parse_region
from vidwhen.core.spans import MATCH_SCORE, MAX_TOP, Moment
from vidwhen.core.start import Start
from vidwhen.core.timeparse import parse_time, parse_when
from vidwhen.media.kinds import has_only_sound
from vidwhen.search.query import Query

AnyPath = str | os.PathLike[str]
Time = float | str | timedelta
"""Seconds, or a clock time such as "1:30"."""
AnyWhen = When | str
"""A day, a date and time, or a time of day, such as "2026-03-01 14:30"."""
AnyStart = AnyWhen | Start
"""A date and time, "screen" for the clock in the picture, or a recording's `start`."""
AnyRegion = Sequence[float] | str
"""X, y, width and height, in fractions of the upright picture from its top left."""

MAX_OFFSET = 10_000

_SCREEN = re.compile("screen(?::(dmy|mdy|ymd))?")


def as_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise _wrong(name, value, "a path")
    return Path(os.fsdecode(value))


def as_optional_path(name: str, value: object) -> Path | None:
    return None if value is None else as_path(name, value)


def as_absolute_path(name: str, value: object) -> Path | None:
    return None if value is None else absolute(as_path(name, value))


def as_encoder(value: object) -> str | None:
    """As it was spelled, since a Hub name is no path."""
    if not isinstance(value, str | os.PathLike | None):
        raise _wrong("encoder", value, "a model's name or a folder")
    return None if value is None else os.fsdecode(value)


def as_paths(name: str, values: object) -> list[Path]:
    """One path, or several."""
    several = (
        values if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]
    )
    return [absolute(as_path(name, value)) for value in several]


def as_seconds(name: str, value: object) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, str):
        try:
            return parse_time(value)
        except ValueError as error:
            raise VidwhenError(f"`{name}`: {error}.") from error
    if not isinstance(value, numbers.Real):
        raise _wrong(name, value, 'seconds, or a clock time such as "1:30"')
    return float(value)


def as_when(name: str, value: object) -> When | None:
    if isinstance(value, str):
        try:
            return parse_when(value)
        except ValueError as error:
            raise VidwhenError(f"{error}.") from error
    if not isinstance(value, When | None):
        raise _wrong(name, value, 'a date or a time of day, such as "2026-03-01 14:30"')
    return value


def as_period(since: object, until: object) -> Period:
    return Period(as_when("since", since), as_when("until", until))


def clock_order(recorded_at: object) -> str | None:
    """None unless it means the clock in the picture. Then the order of its date, or ""."""
    parts = isinstance(recorded_at, str) and _SCREEN.fullmatch(recorded_at.strip().lower())
    return (parts[1] or "") if parts else None


def as_start(name: str, value: object) -> Start | None:
    if isinstance(value, Start):
        return value
    check_year(when := as_when(name, value))
    if not isinstance(when, datetime | None):
        raise VidwhenError(
            f"A recording's start needs both a date and a time of day, and {when} is only one. "
            "Write it as 2026-03-01 14:30."
        )
    return Start.of(when, "given") if when else None


def as_region(value: object) -> Region | None:
    if value is None or isinstance(value, Region):
        return value
    if isinstance(value, str):
        return parse_region(value)
    sides = list(value) if isinstance(value, Iterable) else []
    if len(sides) != 4 or not all(isinstance(side, numbers.Real) for side in sides):
        raise _wrong("region", value, "four fractions of the picture: x, y, width and height")
    return checked_region(*map(float, sides))


def as_count(name: str, value: object) -> int:
    if not isinstance(value, numbers.Integral):
        raise _wrong(name, value, "a whole number")
    return int(value)


def as_ranks(top: object, offset: object = 0) -> slice:
    count, first = as_count("top", top), as_count("offset", offset)
    if not 1 <= count <= MAX_TOP:
        raise VidwhenError(f"Cannot list {count} moments. Ask for 1 to {MAX_TOP:,}.")
    if not 0 <= first <= MAX_OFFSET:
        raise VidwhenError(f"Cannot pass over {first} moments. Ask for 0 to {MAX_OFFSET:,}.")
    return slice(first, first + count)


def as_text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise _wrong(name, value, "one sentence, as a str")
    return value


def as_texts(name: str, values: object) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise _wrong(name, values, "a list of sentences")
    return [as_text(name, value) for value in values]


def as_query(
    text: object,
    like: object = None,
    without: object = None,
    verify: object = False,
    all: object = False,
    min_score: object = MATCH_SCORE,
    region: object = None,
    quick: object = False,
) -> Query:
    if not isinstance(min_score, numbers.Real):
        raise _wrong("min_score", min_score, "a number from 0 to 1")
    example, span = (
        (like.video, (like.start, like.end)) if isinstance(like, Moment) else (like, None)
    )
    path = as_absolute_path("like", example)
    is_sound = path and (has_only_sound(path.name) or path.is_dir())
    return Query(
        None if text is None else as_text("text", text),
        path,
        span,
        None if without is None else as_text("without", without),
        bool(verify),
        bool(all),
        float(min_score),
        as_region(region),
        bool(quick),
        bool(is_sound or (isinstance(like, Moment) and like.matched == "sound")),
    )


def _wrong(name: str, value: object, wanted: str) -> VidwhenError:
    return VidwhenError(f"`{name}` must be {wanted}, and is of the type {type(value).__name__}.")
