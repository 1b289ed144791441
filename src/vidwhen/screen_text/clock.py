"""When a recording began, by a clock in its picture."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cache, lru_cache, partial, reduce
from pathlib import Path

from vidwhen.core.boxes import Box
from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.timeparse import format_time
from vidwhen.core.video import VideoInfo
from vidwhen.media.picture import Pixels
from vidwhen.screen_text.reading import require_ocr
from vidwhen.screen_text.timestamps import ORDERS, TIME, Timestamp, has_date, parse_timestamp, tidy

Clock = Callable[[int], Timestamp | None]
"""What it shows that many seconds into the recording."""

_EARLY = (0, 1, 2, 4, 7)  # seconds. Several readings must agree, since any may have a wrong digit.
_SLACK_SECONDS, _DRIFT = 1.5, 0.01  # cameras' frame rates are not quite what they say
_ALIKE_SECONDS = 600
_SIDE, _MOST_ZOOM = 1280, 3.0  # pixels at which a clock is looked for
_MOST_LINES, _LEAST_SCORE = 200, 0.75
_REMEDY = "Give the time of its first frame to --recorded-at."


def read_clock(path: Path, info: VideoInfo, order: str | None = None) -> datetime:
    """Of its first frame, to the second. It has a zone only if the clock shows one.

    `order` is one of `ORDERS`, for a date such as 03/04/2024.
    """
    if not info.has_picture:
        raise VidwhenError(f"{path}: has only sound, and so no clock in its picture. {_REMEDY}")
    require_ocr()
    picture_at = lru_cache(2)(partial(_picture, path, info))
    last, errors = max(math.ceil(info.duration - 0.1) - 1, 0), list[VidwhenError]()
    for second in dict.fromkeys([0, min(2, last), last // 2]):  # it may fade in
        for place, scale in _places(picture_at(second)):
            clock = cache(partial(_read_at, picture_at, place, scale))
            try:
                return start_by(path, clock, last, order)
            except VidwhenError as error:
                errors.append(error)
        if errors:
            raise errors[0]
    raise VidwhenError(f"{path}: its picture has no legible clock with a date and time. {_REMEDY}")


def start_by(path: Path, clock: Clock, last: int, order: str | None = None) -> datetime:
    """`last` is the recording's last whole second."""
    starts, errors = dict[str, tuple[datetime, int]](), list[VidwhenError]()
    for each in [order] if order else ORDERS:
        try:
            if found := _start(path, clock, last, each):
                starts[each] = found
        except VidwhenError as error:  # at midnight, the wrong order jumps by a month
            errors.append(error)
    if not starts:
        as_told = f" as {order}" if order else ""
        unread = VidwhenError(
            f"{path}: no running clock can be read{as_told} for certain. {_REMEDY}"
        )
        raise errors[0] if errors else unread
    if len(set(starts.values())) > 1:
        days = " or ".join(f"{day.day} {day:%B %Y}" for day, _ in starts.values())
        choices = " or ".join(f"screen:{each}" for each in starts)
        raise VidwhenError(
            f"{path}: the order of day and month on its clock is ambiguous: it is {days}. "
            f"Say which, with --recorded-at {choices}."
        )
    start, doubt = next(iter(starts.values()))
    if doubt:
        warn(f"{path}: its clock shows no seconds, so its start is known only to {doubt} s.")
    return start


def _start(path: Path, clock: Clock, last: int, order: str) -> tuple[datetime, int] | None:
    """With the seconds by which it may be out. None if the clock is not read in that order."""

    def shown(second: int) -> datetime | None:
        return stamp.instants.get(order) if (stamp := clock(second)) else None

    early = {second: time for second in _EARLY if second <= last and (time := shown(second))}
    if not early or len(early) < min(last + 1, 2):
        return None
    step = 1 if any(stamp.has_seconds for stamp in map(clock, early) if stamp) else 60
    starts = [time - timedelta(seconds=second * (step == 1)) for second, time in early.items()]
    (start, votes), doubt = Counter(starts).most_common(1)[0], 0
    if step == 60:
        if not (turn := _by_the_minute(shown, min(s for s in early if early[s] == start), last)):
            return None
        start, doubt = turn

    def lag(second: int) -> float | None:
        """Of the clock behind the video, beyond what its steps and drift explain."""
        if not (time := shown(second)) or (time.tzinfo is None) != (start.tzinfo is None):
            return None
        behind = second - (time - start).total_seconds() - (step - 1) / 2
        return behind if abs(behind) > (step - 1) / 2 + _SLACK_SECONDS + _DRIFT * second else 0

    lags = [lag(second) for second in early]
    if 2 * lags.count(0) <= len(lags) or (step == 1 and votes < min(len(early), 2)):
        raise _not_advancing(path, early)
    for second in {last // 2, last} - {0}:
        # Two readings must be out alike, or it is a wrong digit.
        one, other = lag(second), lag(second - 1)
        if one and other and abs(one - other) < _ALIKE_SECONDS:
            raise _not_advancing(path, early | {second: shown(second) or start})
    return start, doubt


def _by_the_minute(
    shown: Callable[[int], datetime | None], first: int, last: int
) -> tuple[datetime, int] | None:
    """From the second at which the minute turns. If it does not, the middle of what is possible."""
    minute, before, after = shown(first), first, min(first + 60, last)
    assert minute
    turned = minute + timedelta(minutes=1)
    if shown(after) == minute:
        room = max(59 - (after - first), 0)
        return minute + timedelta(seconds=room // 2 - first), max((room + 1) // 2, 1)
    if shown(after) != turned:
        return None
    while after - before > 1:
        if shown(middle := (before + after) // 2) not in (minute, turned):
            return None
        before, after = (before, middle) if shown(middle) == turned else (middle, after)
    return turned - timedelta(seconds=after), 0


def _not_advancing(path: Path, shown: dict[int, datetime]) -> VidwhenError:
    readings = " and ".join(
        f"{shown[second]:%Y-%m-%d %H:%M:%S} at {format_time(second)}"
        for second in (min(shown), max(shown))
    )
    return VidwhenError(
        f"{path}: its clock does not advance with the video: it shows {readings}. It may be a "
        f"fixed stamp, or the video may be cut or sped up. {_REMEDY}"
    )


def _picture(path: Path, info: VideoInfo, second: int) -> Pixels:
    from vidwhen.media.decode import decode_from
    from vidwhen.screen_text.frames import samples

    with decode_from(path, info.origin, second) as (_, frames):
        for sample in samples(frames, second, second + 1):
            return sample.picture
    raise VidwhenError(f"{path}: has no frame at {format_time(second)}. {_REMEDY}")


def _lines(picture: Pixels, scale: float) -> list[tuple[Box, str]]:
    from vidwhen.screen_text.ocr import load_ocr

    ocr = load_ocr()
    return [
        (Box(*corners.min(0).tolist(), *corners.max(0).tolist()), reading[0])
        for corners in ocr.detect(picture, scale)[:_MOST_LINES]
        if (reading := ocr.read(picture, corners))[1] >= _LEAST_SCORE
    ]


def _places(picture: Pixels) -> Iterator[tuple[list[Box], float]]:
    """For each time in it: where that is with its date, and the scale to look there at."""
    lines = _lines(picture, min(_SIDE / max(picture.shape), _MOST_ZOOM))
    dates = [box for box, text in lines if has_date(text)]
    times = [box for box, text in lines if TIME.search(tidy(text))]

    def from_a_date(time: Box) -> tuple[float, Box]:
        return min((math.dist(time.centre, date.centre), date) for date in dates)

    for time in sorted(times, key=from_a_date) if dates else ():
        # The day of the week, or AM, may stand a little apart.
        _, date = from_a_date(time)
        areas = [box.widened(4 * box.height, box.height / 4) for box in (date, time)]
        if areas[0].overlap(areas[1]):
            areas = [reduce(Box.joined, areas)]
        yield areas, 32 / time.height


def _read_at(
    picture_at: Callable[[int], Pixels], areas: list[Box], scale: float, second: int
) -> Timestamp | None:
    from vidwhen.screen_text.changes import window

    texts = []
    for area in areas:
        lines = _lines(picture_at(second)[window(area)], scale)
        top = min((box.bottom for box, _ in lines), default=0)
        lines.sort(key=lambda line: (line[0].centre[1] > top, line[0].left))
        texts += [text for _, text in lines]
    return parse_timestamp(" ".join(texts))
