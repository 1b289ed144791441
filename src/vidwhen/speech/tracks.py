"""From what a subtitle track shows to what is said: each line once, and no data."""

import itertools
import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from vidwhen.core.errors import warn
from vidwhen.core.timeparse import MAX_SECONDS, format_time
from vidwhen.speech.cues import MAX_CUE_CHARACTERS, Cue

_UNTIMED_SECONDS = 3.0
_JOINED_SECONDS = 0.3  # after a longer gap, the same words are said again
_MOST_REPEATED = 300  # characters; a screen of captions has fewer
_WORDS_IN_A_LINE = 8
_SAMPLED = 200
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")


@dataclass(frozen=True)
class Subtitle:
    """One screenful, as the track has it."""

    start: float
    end: float
    lines: Sequence[str]

    @property
    def text(self) -> str:
        return " ".join(self.lines)


def spoken_cues(
    track: str, subtitles: Sequence[Subtitle | None], duration: float = math.inf
) -> list[Cue]:
    """`track` names it in warnings. None stands for a subtitle that could not be read."""
    kept, left_out = list[Subtitle](), Counter[str]()
    for subtitle in subtitles:
        if subtitle is None:
            left_out["cannot be read"] += 1
        elif not subtitle.lines:
            continue
        elif not subtitle.start <= subtitle.end < MAX_SECONDS or subtitle.end < 0:
            left_out["have impossible times"] += 1
        elif subtitle.start >= duration:
            left_out[f"start after the recording's end at {format_time(duration)}"] += 1
        else:
            kept.append(subtitle)
    if _is_data(kept):
        warn(f"{track}: holds data, such as a drone's readings, so it is not searched as speech.")
        return []
    if left_out:
        causes = " and ".join(f"{count} {cause}" for cause, count in left_out.items())
        warn(f"{track}: of its {len(subtitles)} subtitles, {causes}. Those were left out.")
    if cut := sum(len(subtitle.text) > MAX_CUE_CHARACTERS for subtitle in kept):
        warn(f"{track}: {cut} of its subtitles were cut to {MAX_CUE_CHARACTERS:,} characters.")
    kept.sort(key=lambda subtitle: subtitle.start)
    return sorted({_tidy(cue) for cue in _words_into_lines(_unrolled(kept))})


def _tidy(cue: Cue) -> Cue:
    start, end = round(max(cue.start, 0), 3), round(cue.end, 3)
    return Cue(
        start, end if end > start else start + _UNTIMED_SECONDS, cue.text[:MAX_CUE_CHARACTERS]
    )


def _is_data(subtitles: Sequence[Subtitle]) -> bool:
    """Drones, dashcams and players write one form over and over, with other numbers in it."""
    sample = subtitles[:: len(subtitles) // _SAMPLED + 1]
    texts = [subtitle.text[:MAX_CUE_CHARACTERS] for subtitle in sample]
    one_form = 2 * len({_NUMBER.sub("", text) for text in texts}) <= len(texts)

    def is_reading(text: str) -> bool:
        numbers = len(_NUMBER.findall(text))
        dense = 6 * sum(map(str.isdigit, text)) > sum(map(str.isalnum, text))
        named = re.search(r"[^\W\d] ?[:=] ?[-+]?\d", text)
        return bool(
            re.match(r'\{ ?"[^"]*" ?:', text)
            or (dense and numbers >= 6 and (named or one_form))
            or (one_form and len(texts) > 2 and ((dense and numbers > 1) or named))
        )

    return 5 * sum(map(is_reading, texts)) > 4 * len(texts)


def _unrolled(subtitles: Sequence[Subtitle]) -> list[Cue]:
    """Rolling captions show a line again above the next, or again with each word that it gains."""
    repeats = [0, *itertools.starmap(_repeated, itertools.pairwise(subtitles))]
    if 3 * sum(map(bool, repeats)) < len(subtitles) - 1:  # so few are chance
        return [Cue(subtitle.start, subtitle.end, subtitle.text) for subtitle in subtitles]
    cues: list[Cue] = []
    for number, (subtitle, repeat) in enumerate(zip(subtitles, repeats, strict=False)):
        new, before = subtitle.text[repeat:], subtitles[number - 1]
        line_ends = itertools.accumulate(len(line) + 1 for line in subtitle.lines)
        if repeat and (not new or (repeat + 1 not in line_ends and _is_growth(cues[-1].text, new))):
            last = cues.pop()
            said_on = new or subtitle.text == before.text
            end = max(last.end, subtitle.end) if said_on else last.end
            cues.append(Cue(last.start, end, (last.text + new)[: MAX_CUE_CHARACTERS + 1]))
        else:
            cues.append(Cue(subtitle.start, subtitle.end, new.strip()))
    return cues


def _is_growth(line: str, new: str) -> bool:
    """Whether it adds to the line, or is the next line with the break between them lost."""
    return not new.startswith(" ") or min(len(line.split()), len(new.split())) < 3


def _repeated(before: Subtitle, subtitle: Subtitle) -> int:
    """How many of its first characters ended the one before: whole lines, or three words."""
    if subtitle.start > before.end + _JOINED_SECONDS:
        return 0
    shown, text = before.text[-_MOST_REPEATED:], subtitle.text
    word_tails = [len(shown) - gap.end() for gap in re.finditer(" ", shown)][:-2]
    tails = (*_line_tails(before), *word_tails)
    return max((n for n in tails if n <= len(shown) and text.startswith(shown[-n:])), default=0)


def _line_tails(subtitle: Subtitle) -> list[int]:
    """The lengths of its last line, of its last two, and so on."""
    return [n - 1 for n in itertools.accumulate(len(line) + 1 for line in subtitle.lines[::-1])]


def _words_into_lines(cues: list[Cue]) -> list[Cue]:
    """Transcribers can give each word its own subtitle, and a phrase spans only a few."""
    single = sum(" " not in cue.text for cue in cues)
    if len(cues) < 4 or 5 * single < 4 * len(cues):
        return cues
    if statistics.median(cue.end - cue.start for cue in cues) >= 1:
        return cues  # whole lines, in a script without spaces
    lines = cues[:1]
    for cue in cues[1:]:
        last = lines[-1]
        if cue.start > last.end + 1 or len(last.text.split()) >= _WORDS_IN_A_LINE:
            lines.append(cue)
        else:
            lines[-1] = Cue(last.start, max(last.end, cue.end), f"{last.text} {cue.text}")
    return lines
