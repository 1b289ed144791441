"""CMX 3600. OpenTimelineIO's adapter writes no sound and no FCM line, and refuses some rates."""

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.exports.edit import Edit, one_line
from vidwhen.media.source import MediaSource
from vidwhen.media.timecode import format_timecode

MAX_EVENTS = 999


def write_edl(edit: Edit) -> str:
    if len(edit.cuts) > MAX_EVENTS:
        raise VidwhenError(f"An EDL holds at most {MAX_EVENTS} moments. Export fewer, or as OTIO.")
    if any(source.rate != edit.rate for source in edit.sources):
        warn(
            f"An EDL has one frame rate, here {float(edit.rate):.5g}, and these videos have "
            "several. Each keeps its own timecodes, which some editors misread. FCPXML is safer."
        )
    drop = edit.lead.drop_frame
    rows = [f"TITLE: {edit.title}", _counting(drop), ""]
    for number, cut in enumerate(edit.cuts, 1):
        source, first = cut.source, cut.source.first_frame + cut.first
        if source.drop_frame != drop:
            rows.append(_counting(drop := source.drop_frame))
        times = [
            *(format_timecode(n, source.rate, drop) for n in (first, first + cut.count)),
            *(
                format_timecode(n, edit.rate, edit.lead.drop_frame)
                for n in (cut.at, cut.at + cut.length)
            ),
        ]
        rows += [
            f"{number:03}  AX       {_channels(source):5} C        {' '.join(times)}",
            f"* FROM CLIP NAME: {cut.name}",
            f"* FROM FILE: {one_line(str(source.path))}",
            f"* COMMENT: {cut.note}",
            "",
        ]
    return "\r\n".join(rows)


def _counting(drop: bool) -> str:
    return "FCM: DROP FRAME" if drop else "FCM: NON-DROP FRAME"


def _channels(source: MediaSource) -> str:
    names = ("V", "B", "AA/V") if source.info.has_picture else ("A", "A", "AA")
    return names[min(source.channels, 2)]
