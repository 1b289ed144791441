"""What a file's metadata says of when it was recorded."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

import av
from av.container import InputContainer

from vidwhen.core.start import Start
from vidwhen.media.container import open_header
from vidwhen.media.device import DeviceXml, camcorder_packs, decimal, lowered_tags
from vidwhen.media.time_of_day import Stamps

_PLAUSIBLE_YEARS = range(1971, 2100)  # a camera with no clock writes 1904 or 1970
_FULL_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.:/]?(\d\d)[-_.:/]?(\d\d)"
    r"(?:[-_ T]?(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)|(?!\d))"
)
_AUDIOMOTH = re.compile(
    r"Recorded at (\S{8}) (\d\d)/(\d\d)/(\d{4}) \(UTC(?:([-+])(\d\d?)(?::(\d\d))?)?\)"
)
_AVCHD_DAY, _AVCHD_CLOCK, _DV_DAY, _DV_CLOCK = 0x18, 0x19, 0x62, 0x63


def read_stamps(path: Path) -> Stamps:
    with open_header(path) as container:
        tags = lowered_tags(container)
        dated = _parse(tags.get("date", ""))
        packs = _from_packs(camcorder_packs(container))
        device = _first(
            # A clip that was cut here has its own start there, beside its source's tags.
            dated if dated and dated.has_time else None,
            _parse(tags.get("com.apple.quicktime.creationdate", "")),
            _parse(DeviceXml(path, container)["CreationDate"]),
            Start.of(packs, "metadata") if packs else None,
            _from_audiomoth(tags.get("comment", "")),
            # A sound recorder's day and time of day come as two tags.
            _parse(f"{tags.get('date', '')} {tags.get('creation_time', '')}")
            if len(tags.get("creation_time", "")) == len("10:30:00")
            else None,
        )
        names = ("date_recorded", "creationdate", "modification_date")  # Matroska; FLV; MXF
        others = (_parse(tags.get(name, "")) for name in names)
        written = _first(_created(tags, container), dated, *others)
        return Stamps(device, written, (container.duration or 0) / av.time_base)


def _first(*starts: Start | None) -> Start | None:
    return next((s for s in starts if s and int(s.text[:4]) in _PLAUSIBLE_YEARS), None)


def _created(tags: dict[str, str], container: InputContainer) -> Start | None:
    stamp = _first(_parse(tags.get("creation_time", "")))
    if not (stamp and stamp.text.endswith("Z")):
        return stamp
    instant = datetime.fromisoformat(stamp.text)
    if "com.android.version" in tags:  # it is stamped when the recording stops
        instant -= timedelta(seconds=min((container.duration or 0) / av.time_base, 1e7))
        with suppress(ValueError):
            zone = datetime.strptime(tags.get("com.samsung.android.utc_offset", ""), "%z").tzinfo
            return Start.of(instant.astimezone(zone), "metadata")
        return Start.of_instant(instant, "metadata")
    # Many cameras write local time and call it UTC. A timecode that runs with the time of day
    # gives them away. Without one, so does the chip of most action cameras and trail cameras.
    handlers = " ".join(stream.metadata.get("handler_name", "") for stream in container.streams)
    is_local = "GoPro" in handlers or "Ambarella" in handlers
    if timecode := tags.get("timecode"):
        is_local = timecode.startswith(f"{instant:%H:%M}") and timecode[:8] != "00:00:00"
    return Start.of(instant.replace(tzinfo=None), "metadata") if is_local else stamp


def _from_audiomoth(comment: str) -> Start | None:
    if not (parts := _AUDIOMOTH.match(comment)):
        return None
    clock, day, month, year, sign, hours, minutes = parts.groups()
    zone = f"{sign}{hours:0>2}:{minutes or '00'}" if sign else "Z"
    return _parse(f"{year}-{month}-{day}T{clock}{zone}")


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


def _parse(text: str) -> Start | None:
    text = text.partition(";")[0].strip()  # a file may hold two
    if not (parts := _FULL_DATE.search(text)):
        return None
    with suppress(ValueError, OverflowError):
        if ":" in text:
            when = datetime.fromisoformat(text)
            return (Start.of_instant if text.endswith("Z") else Start.of)(when, "metadata")
    with suppress(ValueError):
        year, month, day, hour, minute, second = map(int, parts.groups("0"))
        when = datetime(year, month, day, hour, minute, second)
        return Start.of(when if parts[4] else when.date(), "metadata")
    return None
