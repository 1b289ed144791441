"""Subtitle files beside a recording: which are its own, and what they say."""

import html
import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.text_files import read_text
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.media.kinds import is_recording
from vidwhen.speech.cues import MAX_CUE_CHARACTERS, MAX_CUES, Cue

SUBTITLE_ENDINGS = (".srt", ".vtt", ".ass", ".ssa")
MAX_BYTES = 32 << 20

_MOST_TAGS = 3  # as in film.en.forced.srt
_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,6}))?"
_TIMING = re.compile(rf"[ \t]*{_TIME} *(?:-{{1,2}}|\u2013|\u2014) ?> *{_TIME}(?!\S)")
_MARKUP = re.compile(r"</?[a-zA-Z0-9][^<>]{0,200}>|\{\\[^{}]{0,500}\}")


def match_sidecars(names: Iterable[str]) -> dict[str, list[str]]:
    """For a folder's file names: the subtitle files of each recording that has any."""
    owners: dict[str, list[str]] = {}
    subtitles = []
    for name in names:
        if name.lower().endswith(SUBTITLE_ENDINGS):
            subtitles.append(name)
        elif is_recording(name):
            for key in (name, name.rpartition(".")[0]):
                owners.setdefault(_plain(key), []).append(name)
    matched: dict[str, list[str]] = {}
    for name in sorted(subtitles):
        # The longest stem wins, so a.2.srt belongs to a.2.mp4 and not to a.mp4.
        stems = (_plain(name).rsplit(".", count)[0] for count in range(1, _MOST_TAGS + 2))
        for owner in next((owners[stem] for stem in stems if stem in owners), []):
            matched.setdefault(owner, []).append(name)
    return matched


def sidecars_in(folder: Path) -> dict[str, list[Path]]:
    try:
        matched = match_sidecars(os.listdir(folder))
    except OSError:
        return {}
    return {owner: [folder / name for name in names] for owner, names in matched.items()}


def read_sidecars(paths: Iterable[Path]) -> list[Cue]:
    """A file that cannot be read is named in a warning, and the rest go on."""
    cues: set[Cue] = set()
    for path in paths:
        try:
            cues.update(read_subtitles(path))
        except VidwhenError as error:
            warn(f"{error} Its subtitles were left out.")
    return sorted(cues)


def read_subtitles(path: Path) -> list[Cue]:
    """SRT, WebVTT or ASS, told by content."""
    text = read_text(path, MAX_BYTES)
    is_ass = re.search(r"(?im)^[ \t]*\[events\]", text)
    cues = _ass_cues(path, text) if is_ass else _timed_cues(path, text)
    if len(cues) > MAX_CUES:
        raise VidwhenError(f"{path}: has over {MAX_CUES:,} subtitles. Split it.")
    if not cues and not is_ass and not text.lstrip().upper().startswith("WEBVTT"):
        raise VidwhenError(f"{path}: has no subtitles that can be read. Save it as SRT.")
    return sorted(cue for fields in cues if (cue := tidy_cue(*fields)))


def tidy_cue(start: float, end: float, text: str) -> Cue | None:
    words = " ".join(text[:MAX_CUE_CHARACTERS].split())
    start = max(start, 0)
    return (
        Cue(round(start, 3), round(end, 3), words) if words and start < end < MAX_SECONDS else None
    )


def _timed_cues(path: Path, text: str) -> list[tuple[float, float, str]]:
    """SRT and WebVTT. pysubs2 runs a WebVTT cue's name, and notes, into the text before."""
    cues: list[tuple[float, float, list[str]]] = []
    reading, unread = False, 0
    for row in text.split("\n"):
        if timing := _TIMING.match(row):
            if reading and cues[-1][2] and cues[-1][2][-1].strip().isdecimal():
                cues[-1][2].pop()  # this cue's number, with no empty line before it
            cues.append((_seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:]), []))
            reading = True
        elif "-->" in row:
            reading, unread = False, unread + 1
        elif not row.strip():
            reading = reading and not cues[-1][2]  # some files are double-spaced
        elif reading:
            cues[-1][2].append(row)
    if unread and cues:
        warn(f"{path}: the times of {unread} subtitles cannot be read. They were left out.")
    texts = (" ".join(rows)[: 4 * MAX_CUE_CHARACTERS] for _, _, rows in cues)
    return [
        (start, end, html.unescape(_MARKUP.sub("", words)))
        for (start, end, _), words in zip(cues, texts, strict=True)
    ]


def _ass_cues(path: Path, text: str) -> list[tuple[float, float, str]]:
    import pysubs2

    try:
        events = pysubs2.SSAFile.from_string(text, "ass")
        return [
            (event.start / 1000, event.end / 1000, ass_words(event.text))
            for event in events
            if not event.is_comment
        ]
    except Exception as error:  # its parser raises whatever int() and indexing do
        raise VidwhenError(f"{path}: is not valid ASS. Save it again, or as SRT.") from error


def ass_words(text: str) -> str:
    text = text[: 4 * MAX_CUE_CHARACTERS]
    if re.search(r"\\p[1-9]", text):
        return ""  # a drawing
    return re.sub(r"\\[Nnh]", " ", re.sub(r"\{[^{}]*\}", "", text))


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
