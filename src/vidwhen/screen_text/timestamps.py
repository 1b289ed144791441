"""The date and time in a line of text that a camera burnt in, and OCR read."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from vidwhen.speech.normalizing import MONTHS, WEEKDAYS

ORDERS = ("dmy", "mdy", "ymd")

TIME = re.compile(r"(2[0-3]|[01]?\d):([0-5]\d)(?::([0-5]\d)(?:[.,:;]\d{1,6}(?![\d./-]))?)?")
_NAME = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS) + "|sept"
_YEAR, _GAP = r"((?:19|20)\d\d|\d\d)", "[ ,./-]{0,3}"
_DATES = [  # each with the order of its fields, where its form tells that
    (re.compile(rf"(?<!\d){pattern}(?!\d)"), order)
    for pattern, order in (
        (r"((?:19|20)\d\d)[./年-](\d\d?)[./月-](\d\d?)", "ymd"),
        (rf"(\d\d?)[./-](\d\d?)[./-]{_YEAR}", None),
        (rf"((?:19|20)\d\d){_GAP}({_NAME}){_GAP}(\d\d?)", "ymd"),
        (rf"(\d\d?){_GAP}({_NAME}){_GAP}{_YEAR}", "dmy"),
        (rf"({_NAME}){_GAP}(\d\d?)(?:st|nd|rd|th)?[ ,./-]{{1,3}}{_YEAR}", "mdy"),
        (r"((?:19|20)\d\d) ?(\d\d) ?(\d\d)", "ymd"),
        (r"(\d\d?) (\d\d?) ((?:19|20)\d\d)", None),
    )
]
_WEEKDAYS = [
    re.compile(f"(?<![a-z])(?:{name[:3]}|{name})(?![a-z])|(?:星期|周){han}")
    for name, han in zip(WEEKDAYS, "一二三四五六日", strict=True)
]
_HALF_AFTER = re.compile(r" ?([ap])\.? ?m(?![a-z]{4})")
_HALF_BEFORE = re.compile(r"(?:(?<![a-z])([ap])m|(上午|午前)|(下午|午後)) ?$")
_ZONE = re.compile(
    r" ?(?:[ap]m ?)?(?:(?:utc|gmt) ?|z\b|(?=[+-][01]\d:?[034][05]\b(?!-)))"
    r"(?:([+-])([01]?\d):?([034][05])?)?"
)
_FIGURES = re.compile(r"(?<![A-Za-z])[\dOoIl]{1,4}(?: ?[:/.-] ?[\dOoIl]{1,4})+(?![a-zCU])")
_AS_DIGITS = str.maketrans("OoIl", "0011")


class Timestamp(NamedTuple):
    """`instants` has one for each order of day, month and year that can be meant."""

    instants: dict[str, datetime]
    has_seconds: bool


def tidy(text: str) -> str:
    """Without the spaces that OCR adds, and the letters that it reads for digits."""
    text = unicodedata.normalize("NFKC", text)
    text = _FIGURES.sub(lambda figures: figures[0].translate(_AS_DIGITS), text)
    return re.sub(r"(?<=\d) ?([:/年月-]) ?(?=\d)", r"\1", text).lower()


def has_date(text: str) -> bool:
    return any(pattern.search(TIME.sub(" | ", tidy(text))) for pattern, _ in _DATES)


def parse_timestamp(text: str) -> Timestamp | None:
    if not (time := TIME.search(text := tidy(text))):
        return None
    before, after = text[: time.start()], text[time.end() :]
    hour, minute, second = (int(part or 0) for part in time.groups())
    if half := _HALF_AFTER.match(after):
        hour = hour % 12 + 12 * (half[1] == "p" or hour > 12)
    elif half := _HALF_BEFORE.search(before):
        hour = hour % 12 + 12 * (half[1] == "p" or bool(half[3]) or hour > 12)
    instants, rest = dict[str, datetime](), f"{before} | {after}"
    for pattern, known in _DATES:
        for date in pattern.finditer(rest) if not instants else ():
            for order in ORDERS:
                with suppress(ValueError):
                    day = _day(date.groups(), known or order)
                    instants[order] = day.replace(
                        hour=hour, minute=minute, second=second, tzinfo=_zone(after)
                    )
    named = {number for number, name in enumerate(_WEEKDAYS) if name.search(rest)}
    on_that_day = {order: time for order, time in instants.items() if time.weekday() in named}
    return Timestamp(on_that_day or instants, time[3] is not None) if instants else None


def _day(fields: tuple[str, ...], order: str) -> datetime:
    named = dict(zip(order, fields, strict=True))
    year, month = int(named["y"]), named["m"]
    if len(named["y"]) == 1:
        raise ValueError
    if year < 100:  # as POSIX has it, but no footage is from the future
        year += 1900 if year >= 69 else 2000
        if year > datetime.now().year + 1:
            raise ValueError
    number = int(month) if month.isdigit() else 1 + [name[:3] for name in MONTHS].index(month[:3])
    return datetime(year, number, int(named["d"]))


def _zone(after: str) -> timezone | None:
    if not (zone := _ZONE.match(after)):
        return None
    offset = timedelta(hours=int(zone[2] or 0), minutes=int(zone[3] or 0))
    return timezone(-offset if zone[1] == "-" else offset)
