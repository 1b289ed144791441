"""When a file was recorded, from wherever its device says so."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

import av
from av.container import InputContainer

from vidwhen.media.container import open_header
from vidwhen.media.device import DeviceXml, camcorder_packs, decimal, lowered_tags

_PLAUSIBLE_YEARS = range(1971, 2100)  # a camera with no clock writes 1904 or 1970
_FULL_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.:/]?(\d\d)[-_.:/]?(\d\d)"
    r"(?:(?:[-_ T]|\sat\s)?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)|(?!\d))"
)
_AVCHD_DAY, _AVCHD_CLOCK, _DV_DAY, _DV_CLOCK = 0x18, 0x19, 0x62, 0x63


def recorded_at(path: Path) -> float | None:
    """Seconds since 1970, if the file says. A time with no zone is taken as this machine's."""
    return moment.timestamp() if (moment := _stated(path)) else None


def time_of_recording(path: Path) -> datetime | None:
    """The same as a date and time, unless the file says only the day."""
    return None if isinstance(moment := _stated(path), _Day) else moment


class _Day(datetime):
    """The midnight that stands for a date with no time."""


def _stated(path: Path) -> datetime | None:
    with open_header(path) as container:
        return next(
            (m for m in _moments(path, container) if m and m.year in _PLAUSIBLE_YEARS), None
        )


def _moments(path: Path, container: InputContainer) -> Iterator[datetime | None]:
    """The most trustworthy first: `creation_time` is renewed by each trim, share or conversion."""
    tags = lowered_tags(container)
    yield _parse(tags.get("com.apple.quicktime.creationdate", ""))
    yield _parse(DeviceXml(path, container)["CreationDate"])
    yield _from_packs(camcorder_packs(container))
    yield _created(tags, container)
    # A sound recorder's day and time of day come as two tags.
    yield _parse(f"{tags.get('date', '')} {tags.get('creation_time', '')}".strip())
    for name in ("date_recorded", "creationdate", "modification_date"):  # Matroska; FLV; MXF
        yield _parse(tags.get(name, ""))
    yield _parse(path.stem)  # as screen recorders, dashcams and messengers name files


def _created(tags: dict[str, str], container: InputContainer) -> datetime | None:
    if (moment := _parse(tags.get("creation_time", ""))) is None:
        return None
    if "com.android.version" in tags:  # it is stamped when the recording stops
        with suppress(OverflowError):
            return moment - timedelta(seconds=(container.duration or 0) / av.time_base)
    handlers = (stream.metadata.get("handler_name", "") for stream in container.streams)
    # Older GoPros write local time and call it UTC. Their timecode is the local time of day.
    is_local = tags.get("timecode", f"{moment:%H:%M}").startswith(f"{moment:%H:%M}")
    is_gopro = any("GoPro" in handler for handler in handlers)
    return moment.replace(tzinfo=None) if is_gopro and is_local else moment


def _from_packs(packs: dict[int, bytes]) -> datetime | None:
    with suppress(ValueError):
        if _AVCHD_DAY in packs and _AVCHD_CLOCK in packs:
            zone, *digits = packs[_AVCHD_DAY] + packs[_AVCHD_CLOCK]
            century, year, month, day, hour, minute, second = map(decimal, digits)
            hours = (zone & 0x1F) / 2 * (-1 if zone & 0x20 else 1)
            offset = None if zone == 0xFF else timezone(timedelta(hours=hours))
            return datetime(100 * century + year, month, day, hour, minute, second, tzinfo=offset)
        if _DV_DAY in packs and _DV_CLOCK in packs:
            digits = [*packs[_DV_DAY][1:], *packs[_DV_CLOCK][1:]]
            masks = (0x3F, 0x1F, 0xFF, 0x7F, 0x7F, 0x3F)
            day, month, year, second, minute, hour = (
                decimal(byte & mask) for byte, mask in zip(digits, masks, strict=True)
            )
            if year < 100:  # a blank pack is all ones
                return datetime(
                    year + (2000 if year < 70 else 1900), month, day, hour, minute, second
                )
    return None


def _parse(text: str) -> datetime | None:
    text = text.partition(";")[0]  # a file may hold two
    if parts := _FULL_DATE.search(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text) if ":" in text else _from_digits(parts)
        with suppress(ValueError):
            return _from_digits(parts)
    return None


def _from_digits(parts: re.Match[str]) -> datetime:
    year, month, day, hour, minute, second = map(int, parts.groups("0"))
    return (datetime if parts[4] else _Day)(year, month, day, hour, minute, second)
