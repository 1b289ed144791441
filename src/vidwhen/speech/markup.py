"""From a subtitle's markup to its words, with their speakers and any times that they have.

pysubs2 drops voices and times, keeps a ruby's reading, joins words at <br>, and takes "x<y then
z>5" for a tag.
"""

import html
import re
from typing import Any

from vidwhen.speech.captions import Caption
from vidwhen.speech.cues import MAX_CUE_CHARACTERS, Word

_LONGEST = 10 * MAX_CUE_CHARACTERS  # with a tag or two for every word

_VOICE = re.compile(r"<v(?:\.[\w.-]{1,200})?\s([^<>]{1,200})>|</v>")
_WORD_TIME = re.compile(r"<((?:\d{1,4}:)?\d\d:\d\d\.\d{1,3})>")
_READING = re.compile(r"<r[tp]>[^<]*(?:</r[tp]>)?", re.IGNORECASE)  # printed above a character
_LINE_BREAK = re.compile(r"\\N|(?i:</?(?:br|p|div) ?/?>)")
_TAG = re.compile(
    r"< ?/? ?[a-z][\w.:-]{0,200}(?: +[\w-]+ ?=[^<>]{0,200})? ?/?>|<lang [\w-]{1,40}>"
    r"|\{(?:\\|[a-z]:)[^{}]{0,500}\}",
    re.IGNORECASE,
)
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9].*?(?:\\p0[^{}]*\}|$)")


def html_captions(start: float, end: float, text: str, zero: float = 0) -> list[Caption]:
    """For SRT and WebVTT: one for each voice. The times of words count from `zero`."""
    parts: list[Any] = [None, *_VOICE.split(text[:_LONGEST])]
    captions = []
    for name, said in zip(parts[::2], parts[1::2], strict=True):
        pieces = _WORD_TIME.split(said)
        texts, times = list(map(_plain, pieces[::2])), [_seconds(t) - zero for t in pieces[1::2]]
        lines = [line for row in "".join(texts).split("\n") if (line := " ".join(row.split()))]
        speaker = " ".join(html.unescape(name or "").split()) or None
        if lines:
            captions.append(
                Caption(start, end, lines, speaker, _words(texts, [start, *times, end]))
            )
    return captions


def ass_captions(start: float, end: float, text: str, speaker: str) -> list[Caption]:
    text = re.sub(r"\{[^{}]*\}", "", _DRAWING.sub(" ", text[:_LONGEST])).replace("\\n", "\n")
    return html_captions(start, end, f"<v {html.escape(speaker)} >{text}")


def _plain(text: str) -> str:
    text = _TAG.sub("", _LINE_BREAK.sub("\n", _READING.sub("", text)))
    return html.unescape(text.replace("\\h", " "))


def _seconds(clock: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(clock.split(":")[::-1]))


def _words(texts: list[str], edges: list[float]) -> tuple[Word, ...]:
    """None unless they are in order within their caption, as they are not after it was retimed."""
    if len(texts) == 1 or edges != sorted(edges):
        return ()
    words, spaced = list[Word](), False
    for text, start, end in zip(texts, edges, edges[1:], strict=False):
        if plain := " ".join(text.split()):
            space = " " * bool(words and (spaced or text[0].isspace()))
            words.append(Word(round(start, 3), round(end, 3), space + plain))
        spaced = text[-1].isspace() if text else spaced
    return tuple(words)
