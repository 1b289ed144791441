"""The words of a subtitle, without the tags that style and place them."""

import html
import re

from vidwhen.speech.cues import MAX_CUE_CHARACTERS

_LONGEST = 10 * MAX_CUE_CHARACTERS  # with a tag or two for every word

_READING = re.compile(r"<r[tp]>[^<]*(?:</r[tp]>)?", re.IGNORECASE)  # printed above a character
_WITHIN_A_WORD = re.compile(
    r"< ?/? ?(?:[bcisu]|em|strong|font|span|lang|ruby|rb|sub|sup)(?:\.[\w.-]{1,200})?"
    r"(?: +[\w-]+ ?=[^<>]{0,200})? ?>|<lang [\w-]{1,40}>|<[\d:]{4,12}\.\d{1,3}>"
    r"|\{(?:\\|[a-z]:)[^{}]{0,500}\}",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"\\N|(?i:</?(?:br|p|div) ?/?>)")
# Not all that stands between < and > is a tag: "if x<y then z>5".
_OTHER_TAG = re.compile(
    r"</?[a-zA-Z][\w.:-]{0,40}(?: +[\w-]+=[^<>]{0,200})? ?/?>|<v[\s.][^<>]{0,200}>|\\h"
)
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9].*?(?:\\p0[^{}]*\}|$)")


def html_lines(text: str) -> list[str]:
    """For SRT and WebVTT."""
    text = _WITHIN_A_WORD.sub("", _READING.sub("", text[:_LONGEST]))
    return _lines(_OTHER_TAG.sub(" ", _LINE_BREAK.sub("\n", text)))


def ass_lines(text: str) -> list[str]:
    text = re.sub(r"\{[^{}]*\}", "", _DRAWING.sub(" ", text[:_LONGEST]))
    return html_lines(text.replace("\\n", "\n"))


def _lines(text: str) -> list[str]:
    return [line for row in html.unescape(text).split("\n") if (line := " ".join(row.split()))]
