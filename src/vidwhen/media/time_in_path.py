"""The date and time that recorders, phones, messengers and home cameras put in a file's path."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

from vidwhen.core.start import Source, Start

ZONE_MINUTES = {*range(-660, 841, 60), -570, -210, -150, 210, 270, 330, 345, 390, 570, 630}
"""The offsets from UTC that places use."""

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR = r"(?P<year>19[7-9]\d|20\d\d)"
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_ORDINAL = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(rf"(?<!\d){pattern}")
    for pattern in (
        rf"{_YEAR}(?P<gap>[-_.: ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)(?!\d)",
        rf"{_YEAR}[y年년] ?(?P<month>\d\d?)[m月월] ?(?P<day>\d\d?)[d日일]",
        rf"{_YEAR}[-_]?(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_ORDINAL}[-_. ]*{_MONTH_NAME}[-_, ]*{_YEAR}(?!\d)",
        rf"(?<![a-z]){_MONTH_NAME}[-_ ]*{_ORDINAL}[-_, ]+{_YEAR}(?!\d)",
        # Day and month, in either order.
        rf"(?P<first>\d\d?)(?P<gap>[-_.: ])(?P<second>\d\d?)(?P=gap){_YEAR}(?!\d)",
        rf"(?P<first>\d\d)(?P<second>\d\d){_YEAR}(?=[-_ ]\d{{6}}(?!\d))",
    )
]
# Dashcams' two-digit years come first or last.
_SHORT_DATE = re.compile(r"(?<!\d)(\d\d)(-?)(\d\d)\2(\d\d)(?=[-_ ]\d\d\2\d\d\2\d\d(?!\d))")

_AM = r"a\.? ?m\.?|上午|凌晨|午前|오전|öö|π\.μ\.|ص"
_PM = r"p\.? ?m\.?|下午|晚上|午後|오후|ös|μ\.μ\.|م"
_HALF = rf"(?:(?P<half>{_AM}|{_PM})(?![a-z]))"
_CLOCKS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<gap>[-_ t]{0,3})(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?:\d{3})?(?!\d)",
        # The gap holds "at", or another language's word for it.
        r"(?P<gap>\D{0,12}?)(?P<hour>\d\d?)(?P<mark>[-_.:h时時시 ])(?P<minute>\d\d)"
        r"(?:(?:(?P=mark)|[m分분] ?)(?P<second>\d\d)s?(?:[.,]\d+)?)?(?!\d)",
        r"(?P<gap>t)(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>)(?!\d)",
    )
]
_AFTER_CLOCK = re.compile(
    rf"(?:[-_ ]?{_HALF})?(?:\.\d+)?(?:(?P<z>z(?![a-z0-9]))|(?P<named>[-_ (]?(?:utc|gmt))?"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d?)(?:[-_:]?(?P<minutes>\d\d))?(?!\d))?)"
)

_IDENTIFIER = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f]+\d+[a-f])[0-9a-f]{16,}"
)
_IN_UTC = re.compile(r"(?:pxl_|gmt|utc[-_ ]?)$")  # Pixel phones and Zoom
_MONTH_FIRST = re.compile(r"^screenrecording_$")  # iOS, in every country
_DAY_FIRST = re.compile(r"_\d+@$")  # Telegram's exports
_RING = re.compile(r"^(ring_.*_\d{8}_\d{4})(?!\d)")
_SINCE_1970 = re.compile(
    r"(?:mmexport|wx_camera_)?(?P<milliseconds>1[3-9]\d{11})"  # Arlo, WeChat
    r"|(?:\d\dm\d\ds_|.*-(?=\d{10}\.\d+-\w{6}$))"  # Xiaomi, Frigate's clips
    r"(?P<seconds>1[3-9]\d{8})(?:\..*)?"
)

_DAY_FOLDER = r"(?:^|/)(?P<year>20\d\d|19[7-9]\d)[-_./y]?(?P<month>\d\d)[-_./m]?(?P<day>\d\d)d?"
_FRIGATE = re.compile(r"/(\d{4}-\d\d-\d\d)/(\d\d)/[^/]+/(\d\d)\.(\d\d)$")
_LAYOUTS = [
    re.compile(rf"{_DAY_FOLDER}{rest}$")
    for rest in (
        # motionEye and Dahua: the day's folder, and the time of day as the name
        r"/(?:[^/]+/){0,3}(?:[^/\d]*[-_ ])?(?P<hour>\d\d)(?P<mark>[-_.:])(?P<minute>\d\d)"
        r"(?P=mark)(?P<second>\d\d)(?:[^/\d][^/]*)?",
        r"/(?:[^/]+/)?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?:[-_][^/]*)?(?<!/000\d{3})",
        # Yi, Wyze and Frigate before 0.12: the hour's folder
        r"[-_/]?(?P<hour>\d\d)h?/(?:e\d)?(?P<minute>\d\d)m(?P<second>\d\d)s[^/]*",
        r"/(?P<hour>\d\d)/(?:[^/]+/)?(?P<minute>\d\d)(?:\.(?P<second>\d\d))?",
        r"/(?:[^/]+/)?[^/]+",
    )
]


def starts_in_name(path: Path) -> list[Start]:
    """Every way to read it. There are several where the order of day and month is in doubt."""
    name = _RING.sub(r"\g<1>00", _IDENTIFIER.sub(" ", _plain(path.stem)))
    if counted := _SINCE_1970.fullmatch(name):
        seconds = int(counted["seconds"] or 0) or int(counted["milliseconds"]) / 1000
        return [Start.of_instant(datetime.fromtimestamp(seconds, UTC), "name")]
    mentions = sorted(_mentions(name), key=lambda mention: mention[0])
    # A second time is the recording's end, or that of an export.
    timed = (starts for _, starts in mentions if starts[0].has_time)
    return next(timed, None) or list(dict.fromkeys(s for _, starts in mentions for s in starts))


def start_in_folders(path: Path) -> Start | None:
    """A folder counts only if its whole name is the date. "2026-03-01 Rome" may hold a week."""
    place = _plain(path.with_suffix("").as_posix())
    with suppress(ValueError):
        if parts := _FRIGATE.search(place):
            instant = datetime.fromisoformat("{}T{}:{}:{}Z".format(*parts.groups()))
            return Start.of_instant(instant, "folder")
    for layout in _LAYOUTS:
        if parts := layout.search(place):
            with suppress(ValueError):
                day = date(*(int(parts[name]) for name in ("year", "month", "day")))
                if "hour" not in layout.groupindex:
                    return Start.of(day, "folder")
                return _timed(day, parts, "", "folder")
    return None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _mentions(name: str) -> Iterator[tuple[int, list[Start]]]:
    """Each date in it: its place, and its readings."""
    for pattern in (*_DATES, _SHORT_DATE):
        for parts in pattern.finditer(name):
            before, starts = name[: parts.start()], []
            for numbers in _orders(parts, before):
                with suppress(ValueError):
                    starts += _with_clock(date(*numbers), before, name[parts.end() :])
            if pattern is _SHORT_DATE:  # any six digits might be one
                starts = [start for start in starts if start.has_time]
            if starts:
                yield parts.start(), list(dict.fromkeys(starts))


def _orders(parts: re.Match[str], before: str) -> list[tuple[int, int, int]]:
    """As year, month and day."""
    if parts.re is _SHORT_DATE:
        a, b, c = map(int, parts.group(1, 3, 4))
        return [(2000 + a, b, c), (2000 + c, b, a), (2000 + c, a, b)]
    year = int(parts["year"])
    if "month" in parts.re.groupindex:
        month = parts["month"]
        number = int(month) if month.isdecimal() else _MONTHS.index(month) + 1
        return [(year, number, int(parts["day"]))]
    a, b = int(parts["first"]), int(parts["second"])
    month_first, day_first = [(year, a, b)], [(year, b, a)]
    if _MONTH_FIRST.search(before):
        return month_first
    return day_first if _DAY_FIRST.search(before) else month_first + day_first


def _with_clock(day: date, before: str, after: str) -> list[Start]:
    for clock in _CLOCKS:
        if (parts := clock.match(after)) and _is_clock(parts):
            with suppress(ValueError):
                return [_timed(day, parts, before, "name")]
    return [] if after[:1].isdecimal() else [Start.of(day, "name")]


def _is_clock(parts: re.Match[str]) -> bool:
    """Two numbers alone may be a scene and a take, unless they are written as only times are."""
    after = _AFTER_CLOCK.match(parts.string, parts.end())
    assert after
    if parts["second"] is not None or after["half"] or after["named"] or parts["mark"] in ":h":
        return True
    is_beside_date = re.fullmatch(r"[-_, t]+|,? at ", parts["gap"])
    return bool(is_beside_date) and len(parts["hour"]) == 2 and parts["mark"] != " "


def _timed(day: date, clock: re.Match[str], before: str, source: Source) -> Start:
    hour, minute, second = (int(clock[name] or 0) for name in ("hour", "minute", "second"))
    last = max(clock.end(name) for name in ("minute", "second"))
    after = _AFTER_CLOCK.match(clock.string, last if source == "folder" else clock.end())
    assert after
    leading = re.search(rf"(?<![a-z]){_HALF} ?$", clock.groupdict().get("gap", ""))
    if (half := after["half"] or (leading and leading["half"])) and hour <= 12:
        hour = hour % 12 + 12 * bool(re.fullmatch(_PM, half))
    when = datetime(day.year, day.month, day.day, hour, minute, second)
    if after["sign"]:
        minutes = int(f"{after['sign']}1") * (60 * int(after["hours"]) + int(after["minutes"] or 0))
        # Outside ISO 8601, -0500 is more likely a counter.
        is_iso = after["minutes"] and (after["sign"] == "+" or clock[0].startswith("t"))
        if (after["named"] or is_iso) and minutes in ZONE_MINUTES and minutes:
            return Start.of(when.replace(tzinfo=timezone(timedelta(minutes=minutes))), source)
    is_zero = after["sign"] == "+" and after["minutes"] == after["hours"] == "00"
    if after["z"] or after["named"] or is_zero or _IN_UTC.search(before):
        return Start.of_instant(when.replace(tzinfo=UTC), source)
    return Start.of(when, source)
