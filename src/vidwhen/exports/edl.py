"""CMX 3600. OpenTimelineIO's adapter writes no sound and no FCM line, and refuses some rates."""

import itertools
import re
import unicodedata
from fractions import Fraction

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.exports.edit import Edit, one_line
from vidwhen.exports.editors import allowed_rate
from vidwhen.media.source import MediaSource
from vidwhen.media.timecode import can_drop, format_timecode

MAX_EVENTS = 999

_MOST_FRAMES_A_SECOND = 60
_MOST_CHANNELS = 4
_REEL_LENGTH = 8
_NOT_REELS = {"", "AX", "BL", "BLK", "BLACK", "BARS"}  # these mean something to a reader


def edl_rate(rate: Fraction) -> Fraction:
    """A timecode has two digits for its frames, and editors read them up to 60."""
    return rate if rate <= _MOST_FRAMES_A_SECOND else allowed_rate(rate)


def write_edl(edit: Edit) -> str:
    if len(edit.cuts) > MAX_EVENTS:
        raise VidwhenError(f"An EDL holds at most {MAX_EVENTS} moments. Export fewer, or as OTIO.")
    if any(edl_rate(source.rate) != edit.rate for source in edit.sources):
        warn(
            f"An EDL has one frame rate, here {float(edit.rate):.5g}, and these videos have "
            "several. Each keeps its own timecodes, which some editors misread. FCPXML is safer."
        )
    for source in edit.sources:
        if source.channels > _MOST_CHANNELS:
            warn(
                f"{source.path}: has {source.channels} channels of sound, and an EDL holds the "
                f"first {_MOST_CHANNELS}. The other timeline formats hold them all."
            )
    drop, reels = edit.drop_frame, _reels(edit.sources)
    rows = [f"TITLE: {edit.title}", _counting(drop), ""]
    for number, cut in enumerate(edit.cuts, 1):
        source, rate = cut.source, edl_rate(cut.source.rate)
        if (source.drop_frame and can_drop(rate)) != drop:
            rows.append(_counting(drop := not drop))
        first = round((source.first_frame + cut.first) * rate / source.rate)
        count = cut.length if rate == edit.rate else max(round(cut.count * rate / source.rate), 1)
        times = [
            *(format_timecode(n, rate, drop) for n in (first, first + count)),
            *(
                format_timecode(n, edit.rate, edit.drop_frame)
                for n in (cut.at, cut.at + cut.length)
            ),
        ]
        rows.append(
            f"{number:03}  {reels[source]:8} {_channels(source):5} C        {' '.join(times)}"
        )
        if source.channels > 2:
            rows.append("AUD  3" + "    4" * (source.channels > 3))
        rows += [
            f"* FROM CLIP NAME: {cut.name}",
            f"* FROM FILE: {one_line(str(source.path))}",
            f"* COMMENT: {cut.note}",
            "",
        ]
    return "\r\n".join(rows)


def _reels(sources: list[MediaSource]) -> dict[MediaSource, str]:
    """The camera's name for the reel, or else the file's, cut to fit and kept distinct."""
    names: dict[object, str] = {}
    for source in sources:
        if (key := source.reel or source.path) in names:
            continue
        letters = unicodedata.normalize("NFKD", source.reel or source.path.stem)
        wanted = re.sub(r"[^A-Za-z0-9_]", "", letters).upper()[:_REEL_LENGTH]
        numbered = (f"{wanted[: _REEL_LENGTH - 4] or 'REEL'}_{n:03}" for n in itertools.count(1))
        taken = {*_NOT_REELS, *names.values()}
        names[key] = next(name for name in itertools.chain([wanted], numbered) if name not in taken)
    return {source: names[source.reel or source.path] for source in sources}


def _counting(drop: bool) -> str:
    return "FCM: DROP FRAME" if drop else "FCM: NON-DROP FRAME"


def _channels(source: MediaSource) -> str:
    names = ("V", "B", "AA/V") if source.info.has_picture else ("A", "A", "AA")
    return names[min(source.channels, 2)]
