"""SRT, WebVTT and ASS, through pysubs2, with the spellings of time that real files have."""

import io
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import pysubs2
from pysubs2.formats.subrip import SubripFormat

from vidwhen.speech.markup import ass_lines, html_lines
from vidwhen.speech.tracks import Subtitle

_UNREADABLE = 1 << 62
_TIME = re.compile(r"(-?)(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:;](\d{1,6}))?(?!\S)")
_DIALOGUE = re.compile(r"(?im)^[ \t]*dialogue:(.*)")
_ASS_FIELDS = 10


class _StartAndEnd:
    """A pattern that finds both times of a line, or neither.

    Any line with markup has what looks like an end, and pysubs2 1.9 warns of a lone time.
    """

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def findall(self, line: str) -> list[str]:
        return times if len(times := self._pattern.findall(line)) == 2 else []


class _Timed(SubripFormat):
    """Any line with a clock time and an arrow starts a subtitle, even if its times are spoilt.

    pysubs2 would take such a line for text, and give its words to the subtitle before.
    """

    TIMESTAMP: Any = _StartAndEnd(
        r"^(?=.*\d ?[:\uff1a] ?\d)[^<>]{0,40}?(?=[-\u2013\u2014]+ ?>|\u2192|(?<=\d{3}) - \d)"
        r"|(?:(?<=[>\u2192])|(?<=\d{3} - )(?=\d)).*\n"
    )

    @staticmethod
    def timestamp_to_ms(groups: Sequence[str]) -> int:
        spelling = unicodedata.normalize("NFKC", "".join(groups)[:100]).strip()
        if not (time := _TIME.match(re.sub(r" ?([:,]) ?", r"\1", spelling))):
            return _UNREADABLE
        sign, hours, minutes, seconds, fraction = time.groups("0")
        # Frames pass for hundredths: the rate is not known, and the error is under a second.
        total = 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
        return round(1000 * (-total if sign else total))


def parse_subtitles(text: str) -> list[Subtitle | None] | None:
    """The format is told by content, and None if it is none. A spoilt subtitle is None too."""
    head = text[:1000].lstrip().upper()
    if head.startswith(("[SCRIPT INFO]", "[EVENTS]", "[V4")) or (
        "-->" not in text and _DIALOGUE.search(text)
    ):
        return [_dialogue(fields) for fields in _DIALOGUE.findall(text)]
    is_vtt = head.startswith("WEBVTT")
    subtitles = _timed(text, is_vtt)
    return subtitles if subtitles or (is_vtt and "-->" not in text) else None


def _timed(text: str, is_vtt: bool) -> list[Subtitle | None]:
    if is_vtt:
        text = re.sub(r"\n\n(?:NOTE|STYLE|REGION)(?=\s).*(?:\n(?!.*-->).+)*", "", text)
    text = re.sub(r"\n{3,}", "\n\n", text)
    # pysubs2 takes one number off the end of each text, as the next subtitle's. So there must
    # always be one, in place of a WebVTT cue's name too.
    text = re.sub(r"\n\n(?:\d+\n\n|(?!.*-->).+\n)?(?=.*\d\s?-->)", "\n\n0\n", text)
    events = pysubs2.SSAFile()
    _Timed.from_file(events, io.StringIO(f"{text}\n\n0\n"), "srt", keep_html_tags=True)
    return [
        None
        if _UNREADABLE in (event.start, event.end)
        else Subtitle(event.start / 1000, event.end / 1000, html_lines(event.text))
        for event in events
    ]


def _dialogue(fields: str) -> Subtitle | None:
    """One at a time, since pysubs2 gives up a whole file for one bad line or style."""
    if fields.count(",") < _ASS_FIELDS - 1:
        return None
    try:
        kind = "ssa" if fields.lstrip().startswith("Marked") else "ass"
        (event,) = pysubs2.SSAFile.from_string(f"Dialogue:{fields}", kind)
    except ValueError:
        return None
    return Subtitle(event.start / 1000, event.end / 1000, ass_lines(event.text))
