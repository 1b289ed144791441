"""SRT, WebVTT and ASS as people save them.

pysubs2 reads ASS. Its reader of SRT and WebVTT is not used: where it does not know a time's
spelling, it gives that subtitle's words to the one before without a sign, and it takes a line with
two WebVTT word times for a new subtitle.
"""

import itertools
import re
import unicodedata
from pathlib import Path

import pysubs2

from vidwhen.core.errors import VidwhenError
from vidwhen.speech.captions import Caption
from vidwhen.speech.cues import MAX_CUES
from vidwhen.speech.markup import ass_captions, html_captions

# A line with a clock time and an arrow starts a subtitle, even if its times are spoilt.
_TIMING = re.compile(
    r"^(?=[^\n]{0,80}?\d ?[:\uff1a] ?\d)([^<>\n]{0,40}?)"
    r"(?:[-\u2013\u2014]{1,9} ?>|\u2192|(?<=\d{3}) - (?=\d))(.*)",
    re.MULTILINE,
)
_TIME = re.compile(r"(-?)(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:;](\d{1,6}))?(?!\S)")
_NEXT_NUMBER = re.compile(r"\n *\d+\s*\Z")
_DIALOGUE = re.compile(r"(?im)^[ \t]*dialogue:(.*)")
_ASS_FIELDS = 10


def parse_subtitles(path: Path, text: str) -> list[Caption | None]:
    """The format is told by content. None stands for a subtitle that is spoilt."""
    head = text[:1000].lstrip().upper()
    is_ass = head.startswith(("[SCRIPT INFO]", "[EVENTS]", "[V4")) or not _TIMING.search(text)
    starts = list(itertools.islice((_DIALOGUE if is_ass else _TIMING).finditer(text), MAX_CUES + 1))
    if len(starts) > MAX_CUES:
        raise VidwhenError(f"{path}: has over {MAX_CUES:,} subtitles. Split it.")
    if not starts and ("-->" in text or not head.startswith(("WEBVTT", "[SCRIPT INFO]"))):
        raise VidwhenError(f"{path}: has no subtitles that can be read. Save it as SRT.")
    if is_ass:
        return [caption for line in starts for caption in _dialogue(line[1])]
    captions = list[Caption | None]()
    for timing, following in itertools.zip_longest(starts, starts[1:]):
        said = text[timing.end() : following.start() if following else None]
        if head.startswith("WEBVTT"):  # notes and the next cue's name follow an empty line
            said = re.split(r"(?<=\n\n)(?:NOTE|STYLE|REGION)\s", said, maxsplit=1)[0]
            said = re.sub(r"(?<=\n\n).+\n\Z", "", said) if following else said
        if following and (number := _NEXT_NUMBER.search(said[-30:])):
            is_said = said.endswith("\n\n") and not said[: -len(number[0])].endswith("\n")
            said = said if is_said else said[: -len(number[0])]
        start, end = map(_seconds, timing.groups())
        captions += [None] if start is None or end is None else html_captions(start, end, said)
    return captions


def _seconds(spelling: str) -> float | None:
    spelling = unicodedata.normalize("NFKC", spelling[:100]).strip()
    if not (time := _TIME.match(re.sub(r" ?([:,]) ?", r"\1", spelling))):
        return None
    sign, hours, minutes, seconds, fraction = time.groups("")
    # Frames pass for hundredths: the rate is not known, and the error is under a second.
    total = 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
    return round(-total if sign else total, 3)


def _dialogue(fields: str) -> list[Caption | None]:
    """One at a time, since pysubs2 gives up a whole file for one bad line or style."""
    if fields.count(",") < _ASS_FIELDS - 1:
        return [None]
    try:
        kind = "ssa" if fields.lstrip().startswith("Marked") else "ass"
        (event,) = pysubs2.SSAFile.from_string(f"Dialogue:{fields}", kind)
    except ValueError:
        return [None]
    return [*ass_captions(event.start / 1000, event.end / 1000, event.text, event.name)]
