"""Times as people read and type them."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time

MAX_SECONDS = 1e7  # 115 days

_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_SECONDS = re.compile(rf"[+-]?{_NUMBER}(?:e[+-]?\d{{1,3}})?")
_GROUPED = re.compile(r"([1-9]\d{0,2})([.,])(\d{3})")
_CLOCK = re.compile(rf"(?:(\d+):)?(\d+):({_NUMBER})")
_UNITS = re.compile(
    rf"(?:pt)?(?:({_NUMBER}) ?h(?:ours?|rs?)? ?)?(?:({_NUMBER}) ?m(?:inutes?|ins?)? ?)?"
    rf"(?:({_NUMBER}) ?s(?:econds?|ecs?)? ?)?(?:({_NUMBER}) ?ms)?"
)
_TIME_OF_DAY = re.compile(
    r"(?:(?P<day>\d{4}[-/.]\d\d?[-/.]\d\d?|\d{8})(?:,? at |,? |[t_]))?"
    r"(?P<hour>\d\d?)(?:[:h.-](?P<minute>\d\d)(?:[:.-](?P<second>\d\d(?:[.,]\d+)?))?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?))?"
)


def format_time(seconds: float) -> str:
    """`0:08.3`, or `1:02:03.4` from an hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    rest = f"{tenths // 10:02}.{tenths % 10}"
    return f"{hours}:{minutes:02}:{rest}" if hours else f"{minutes}:{rest}"


def parse_time(text: str, *, decimal_comma: bool = False) -> float:
    """Seconds from `83.5`, `83,5`, `1:23.5`, `0:01:23,500` or `1m 23.5s`; else ValueError.

    `1,234` is refused as ambiguous, unless commas are known to be decimal; then `1.234` is.
    """
    spelling = " ".join(
        unicodedata.normalize("NFKC", text).lower().replace("\N{MINUS SIGN}", "-").split()
    )
    if len(spelling) > 50:
        raise ValueError(f"{text[:50]!r}... is too long to be a time")
    if (parts := _GROUPED.fullmatch(spelling)) and (parts[2] == ".") == decimal_comma:
        raise ValueError(
            f"{text!r} could mean {parts[1]}.{parts[3]} or {parts[1]}{parts[3]} seconds: "
            "write it as a clock time, such as 1:23.5"
        )
    if re.fullmatch(r"\d+:\d+:\d+[:;]\d+", spelling):
        raise ValueError(f"{text!r} is a timecode with frames: write seconds, or 1:02:03.4")
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+|\d{1,3}( \d{3})+([.,]\d+)?", spelling):
        spelling = re.sub(r" |,(?=.*\.)", "", spelling)
    elif re.fullmatch(r"\d{1,3}(\.\d{3})+,\d+", spelling):
        spelling = spelling.replace(".", "")

    if _SECONDS.fullmatch(spelling):
        seconds = _number(spelling)
    elif clock := _CLOCK.fullmatch(spelling):
        hours, minutes, rest = map(_number, clock.groups())
        if rest >= 60 or (clock[1] and minutes >= 60):
            raise ValueError(f"{text!r} has 60 or more minutes or seconds")
        seconds = 3600 * hours + 60 * minutes + rest
    elif (units := _UNITS.fullmatch(spelling)) and any(units.groups()):
        hours, minutes, rest, thousandths = map(_number, units.groups())
        seconds = 3600 * hours + 60 * minutes + rest + thousandths / 1000
    else:
        raise ValueError(f"{text!r} is not a time: write seconds (83.5) or a clock time (1:23.5)")
    if not math.isfinite(seconds) or not 0 <= seconds <= MAX_SECONDS:
        raise ValueError(f"{text!r} is not between 0 and {MAX_SECONDS:,.0f} seconds")
    return seconds


def parse_day(text: str) -> date:
    """Year first only, since 03/04/2026 is two different days."""
    if parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)", text.strip()):
        with suppress(ValueError):
            return date(*(int(part) for part in parts.groups() if part))
    raise ValueError(f"{text[:50]!r} is not a date: write year, month and day, as 2026-03-01")


def parse_when(text: str) -> date | datetime | time:
    """A day, a day with a time (`2026-03-01 14:30`, or ISO 8601), or a time alone (`2:30 pm`)."""
    with suppress(ValueError):
        return parse_day(text)
    spelling = " ".join(unicodedata.normalize("NFKC", text[:100]).lower().split())
    parts = _TIME_OF_DAY.fullmatch(spelling)
    # With no day, 12.03 and 03-04-26 may well be dates.
    if parts and (parts["half"] or (parts["minute"] and (parts["day"] or ":" in spelling[:3]))):
        hour = int(parts["hour"])
        if parts["half"]:
            hour = hour % 12 + 12 * (parts["half"] == "p") if 1 <= hour <= 12 else 99
        zone = "Z" if parts["zone"] in ("z", "utc") else parts["zone"] or ""
        with suppress(ValueError):
            clock = time.fromisoformat(
                f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{zone}"
            )
            return datetime.combine(parse_day(parts["day"]), clock) if parts["day"] else clock
    raise ValueError(
        f"{text[:50]!r} is not a date or a time of day: write year, month and day, a time, or "
        "both, as 2026-03-01 14:30"
    )


def shows_decimal_comma(text: str) -> bool:
    """True of a number such as `8,5` or `0,250`, whose comma cannot be grouping thousands."""
    return bool(re.fullmatch(r"\d+,\d+", text)) and not _GROUPED.fullmatch(text)


def _number(text: str | None) -> float:
    return float(text.replace(",", ".")) if text else 0.0
