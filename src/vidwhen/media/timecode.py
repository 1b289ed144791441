"""SMPTE timecodes at any whole or NTSC rate, drop-frame or not."""

import re
from fractions import Fraction

_TIMECODE = re.compile(r"(\d\d)[:;](\d\d)[:;]([0-5]\d)([:;.,])(\d{2,3})")


def can_drop(rate: Fraction) -> bool:
    """Phones' camera apps count drop-frame even where the file measures a flat 30."""
    return round(rate) % 30 == 0


def format_timecode(frame: int, rate: Fraction, drop: bool) -> str:
    base = round(rate)
    if drop:  # the first labels of each minute are skipped, except every tenth minute
        skipped = base // 15
        tens, rest = divmod(frame, 600 * base - 9 * skipped)
        frame += skipped * (9 * tens + max(rest - skipped, 0) // (60 * base - skipped))
    seconds, frames = divmod(frame, base)
    clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}{';' if drop else ':'}{frames:02}"


def parse_timecode(text: str, rate: Fraction) -> tuple[int, bool] | None:
    """The frame, and whether the timecode is drop-frame. None if it is not one."""
    if not (parts := _TIMECODE.fullmatch(text.strip())):
        return None
    minutes, base = 60 * int(parts[1]) + int(parts[2]), round(rate)
    frame = (60 * minutes + int(parts[3])) * base + int(parts[5])
    drop = can_drop(rate) and parts[4] in (";" if rate.denominator == 1 else ";.,")
    return frame - drop * (base // 15) * (minutes - minutes // 10), drop
