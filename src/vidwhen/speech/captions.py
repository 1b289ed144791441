"""From what a subtitle track shows to what is said: each line once, and no data."""

import itertools
import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vidwhen.core.errors import warn
from vidwhen.core.timeparse import MAX_SECONDS, format_time
from vidwhen.speech.cues import MAX_CUE_CHARACTERS, Cue, Word, in_order
from vidwhen.text.words import HAN_AND_KANA

_UNTIMED_SECONDS = 3.0
_JOINED_SECONDS = 0.3  # after a longer gap, the same words are said again
_MOST_REPEATED = 300  # characters; a screen of captions has fewer
_WORDS_IN_A_LINE = 8
_SAMPLED = 200
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")


@dataclass(frozen=True)
class Caption:
    """What one voice has in one screenful, as the track has it."""

    start: float
    end: float
    lines: Sequence[str]
    speaker: str | None = None
    words: tuple[Word, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(self.lines)

    def cue(self, skipped: int = 0) -> Cue:
        """Without that many of its first characters."""
        text, words = self.text[skipped:].lstrip(), list[Word]()
        left = len(text)
        for word in reversed(self.words):
            if left > 0:
                words.append(word._replace(text=word.text[-left:]))
            left -= len(word.text)
        return Cue(self.start, self.end, text, tuple(words[::-1]), self.speaker)


def spoken_cues(
    source: str, track: str, captions: Sequence[Caption | None], duration: float = math.inf
) -> list[Cue]:
    """`source` names it in warnings. None stands for a subtitle that could not be read."""
    kept, left_out = list[Caption](), Counter[str]()
    if zero := _timeline_start([caption.start for caption in captions if caption], duration):
        warn(f"{source}: is timed from {format_time(zero)}, which was taken as the first frame.")
    for caption in captions:
        if caption is None:
            left_out["cannot be read"] += 1
        elif not caption.start <= caption.end < MAX_SECONDS or caption.end < 0:
            left_out["have impossible times"] += 1
        elif caption.start - zero >= duration:
            left_out[f"start after the recording's end at {format_time(duration)}"] += 1
        else:
            kept.append(caption)
    if _is_data(kept):
        warn(f"{source}: holds data, such as a drone's readings, so it is not searched as speech.")
        return []
    if left_out:
        causes = " and ".join(f"{count} {cause}" for cause, count in left_out.items())
        warn(f"{source}: of its {len(captions)} subtitles, {causes}. Those were left out.")
    if cut := sum(len(caption.text) > MAX_CUE_CHARACTERS for caption in kept):
        warn(f"{source}: {cut} of its subtitles were cut to {MAX_CUE_CHARACTERS:,} characters.")
    kept.sort(key=lambda caption: caption.start)
    return in_order(_tidy(cue, zero, track) for cue in _words_into_lines(_unrolled(kept)))


def _timeline_start(starts: Sequence[float], duration: float) -> float:
    """Editors' timelines begin at 01:00:00 or 10:00:00, and so do the subtitles they export."""
    hours = min(starts, default=0) // 3600
    return 3600 * hours if hours in (1, 10) and 0 <= max(starts) - duration < 3600 * hours else 0


def _tidy(cue: Cue, zero: float, track: str) -> Cue:
    def time(seconds: float) -> float:
        return round(max(seconds - zero, 0), 3)

    start, end, text = time(cue.start), time(cue.end), cue.text[:MAX_CUE_CHARACTERS]
    words = tuple(Word(time(word.start), time(word.end), word.text) for word in cue.words)
    end = end if end > start else start + _UNTIMED_SECONDS
    return Cue(start, end, text, words if text == cue.text else (), cue.speaker, track)


def _is_data(captions: Sequence[Caption]) -> bool:
    """Drones, dashcams and players write one form over and over, with other numbers in it."""
    sample = captions[:: len(captions) // _SAMPLED + 1]
    texts = [caption.text[:MAX_CUE_CHARACTERS] for caption in sample]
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


def _unrolled(captions: Sequence[Caption]) -> list[Cue]:
    """Rolling captions show a line again above the next, or again with each word that it gains."""
    repeats = [0, *itertools.starmap(_repeated, itertools.pairwise(captions))]
    if 3 * sum(map(bool, repeats)) < len(captions) - 1:  # so few are chance
        return [caption.cue() for caption in captions]
    cues: list[Cue] = []
    for number, (caption, repeat) in enumerate(zip(captions, repeats, strict=False)):
        new, before = caption.text[repeat:], captions[number - 1]
        line_ends = itertools.accumulate(len(line) + 1 for line in caption.lines)
        if repeat and (not new or (repeat + 1 not in line_ends and _is_growth(cues[-1].text, new))):
            last = cues.pop()
            said_on = new or caption.text == before.text
            end = max(last.end, caption.end) if said_on else last.end
            text = (last.text + new)[: MAX_CUE_CHARACTERS + 1]
            cues.append(replace(last, end=end, text=text, words=() if new else last.words))
        else:
            cues.append(caption.cue(repeat))
    return cues


def _is_growth(line: str, new: str) -> bool:
    """Whether it adds to the line, or is the next line with the break between them lost."""
    return not new.startswith(" ") or min(len(line.split()), len(new.split())) < 3


def _repeated(before: Caption, caption: Caption) -> int:
    """How many of its first characters ended the one before: whole lines, or three words."""
    if caption.start > before.end + _JOINED_SECONDS or caption.speaker != before.speaker:
        return 0
    shown, text = before.text[-_MOST_REPEATED:], caption.text
    word_tails = [len(shown) - gap.end() for gap in re.finditer(" ", shown)][:-2]
    tails = (*_line_tails(before), *word_tails)
    return max((n for n in tails if n <= len(shown) and text.startswith(shown[-n:])), default=0)


def _line_tails(caption: Caption) -> list[int]:
    """The lengths of its last line, of its last two, and so on."""
    return [n - 1 for n in itertools.accumulate(len(line) + 1 for line in caption.lines[::-1])]


def _words_into_lines(cues: list[Cue]) -> list[Cue]:
    """Transcribers can give each word its own subtitle, and a phrase spans only a few."""
    single = sum(" " not in cue.text for cue in cues)
    if len(cues) < 4 or 5 * single < 4 * len(cues):
        return cues
    if statistics.median(cue.end - cue.start for cue in cues) >= 1:
        return cues  # whole lines, in a script without spaces
    lines: list[Cue] = []
    for cue in cues:
        last = lines[-1] if lines else None
        if (
            last is None
            or cue.start > last.end + 1
            or cue.speaker != last.speaker
            or len(last.words) >= _WORDS_IN_A_LINE
        ):
            lines.append(replace(cue, words=(Word(cue.start, cue.end, cue.text),)))
            continue
        text = cue.text if re.match(f"[{HAN_AND_KANA}]", cue.text) else f" {cue.text}"
        words = (*last.words, Word(cue.start, cue.end, text))
        lines[-1] = replace(last, end=max(last.end, cue.end), text=last.text + text, words=words)
    return lines
