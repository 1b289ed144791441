"""A transcript as text, SRT, WebVTT or JSON."""

import html
import json
from collections.abc import Callable, Sequence
from typing import Any

from vidwhen.core.sentence import printable
from vidwhen.core.timeparse import format_time
from vidwhen.speech.cues import Cue


def cue_json(cue: Cue) -> dict[str, Any]:
    words = [word._asdict() for word in cue.words]
    line = {"start": cue.start, "end": cue.end, "text": cue.text}
    return line | {"words": words, "speaker": cue.speaker}


def write_text(video: str, cues: Sequence[Cue]) -> str:
    times = [format_time(cue.start) for cue in cues]
    width = max(map(len, times), default=0)
    lines = zip(times, cues, strict=True)
    return "".join(f"{time:>{width}}  {_with_speaker(cue)}\n" for time, cue in lines)


def write_srt(video: str, cues: Sequence[Cue]) -> str:
    return "".join(
        f"{number}\n{_times(cue).replace('.', ',')}\n{_with_speaker(cue)}\n\n"
        for number, cue in enumerate(cues, 1)
    )


def write_vtt(video: str, cues: Sequence[Cue]) -> str:
    return "\n".join(["WEBVTT\n", *(f"{_times(cue)}\n{_vtt_text(cue)}\n" for cue in cues)])


def write_json(video: str, cues: Sequence[Cue]) -> str:
    track, lines = (cues[0].track or None) if cues else None, list(map(cue_json, cues))
    return json.dumps({"video": video, "subtitles": track, "cues": lines}, indent=2) + "\n"


WRITERS: dict[str, Callable[[str, Sequence[Cue]], str]] = {
    "txt": write_text,
    "srt": write_srt,
    "vtt": write_vtt,
    "json": write_json,
}
"""By file ending. Each is given the recording's path and its cues."""


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _with_speaker(cue: Cue) -> str:
    return _one_line(f"{cue.speaker}: {cue.text}" if cue.speaker else cue.text)


def _vtt_text(cue: Cue) -> str:
    text = html.escape(_one_line(cue.text), quote=False)
    return f"<v {html.escape(_one_line(cue.speaker), quote=False)}>{text}" if cue.speaker else text


def _times(cue: Cue) -> str:
    def clock(seconds: float) -> str:
        minutes, thousandths = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"
