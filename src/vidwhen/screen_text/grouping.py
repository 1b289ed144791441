"""From sightings of lines to what a person would call one piece of text on screen."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from vidwhen.screen_text.sighting import UNREAD, ScreenText, Sighting
from vidwhen.screen_text.spelling import form_of, is_same_text, words_of

_BREAK_SECONDS = 2.0  # someone walked in front of it, or one look missed it
_TOGETHER_SECONDS = 0.6
_CLOCK_READINGS, _CLOCK_SECONDS = 3, 61.0
_TIME_OF_DAY = re.compile(r"\d:\d\d")
_FIXTURE_SHARE, _FIXTURE_SECONDS = 0.6, 20.0
_MARGIN, _SMALL = 0.15, 0.1  # shares of the picture


def group(sightings: Iterable[Sighting], seconds: float) -> list[ScreenText]:
    """`seconds` is how much of the recording was read."""
    lines, fixtures, sightings = list[Sighting](), list[Sighting](), list(sightings)
    unread = _chains((seen for seen in sightings if seen.text == UNREAD), lambda *_: True)
    for readings in _chains((seen for seen in sightings if seen.text != UNREAD), _counts_on):
        if _is_clock(readings):
            fixtures.append(_spanning(readings, readings[0]))
        else:
            lines += readings
    lines = [_spanning(chain, _surest(chain)) for chain in _chains(lines, _stays)]
    by_text = defaultdict[str, list[Sighting]](list)
    for line in lines:
        by_text["".join(words_of(line.text))].append(line)
    lines = []
    for same in by_text.values():
        marginal = list(filter(_is_marginal, same))
        shown = sum(line.end - line.start for line in marginal)
        if shown >= max(_FIXTURE_SHARE * seconds, _FIXTURE_SECONDS):
            fixtures.append(_spanning(marginal, _surest(marginal)))
            same = [line for line in same if not _is_marginal(line)]
        lines += same
    texts = [_as_text([line], is_fixture=True) for line in fixtures]
    texts += [_as_text([_spanning(chain, chain[0])]) for chain in unread]
    return sorted(texts + [_as_text(block) for block in _together(lines)])


def _chains(
    sightings: Iterable[Sighting], follows: Callable[[Sighting, Sighting], bool]
) -> list[list[Sighting]]:
    """Runs in which each sighting comes soon after the last, and `follows` it."""
    chains, recent = list[list[Sighting]](), list[list[Sighting]]()
    for seen in sorted(sightings):
        recent = [chain for chain in recent if chain[-1].end + _BREAK_SECONDS >= seen.start]
        ended = (chain for chain in recent if chain[-1].end <= seen.start + _TOGETHER_SECONDS)
        if chain := next((run for run in ended if follows(run[-1], seen)), None):
            chain.append(seen)
        else:
            chains.append([seen])
            recent.append(chains[-1])
    return chains


def _counts_on(before: Sighting, seen: Sighting) -> bool:
    return before.box.overlap(seen.box) > 0.5 and form_of(before.text) == form_of(seen.text)


def _stays(before: Sighting, seen: Sighting) -> bool:
    return is_same_text(before.text, seen.text)


def _is_clock(readings: list[Sighting]) -> bool:
    """Numbered takes and steps also count up, but show no time and do not hurry."""
    if any(reading.ticking for reading in readings):
        return True
    return len({reading.text for reading in readings}) >= _CLOCK_READINGS and all(
        _TIME_OF_DAY.search(seen.text) and seen.end - seen.start <= _CLOCK_SECONDS
        for seen in readings
    )


def _is_marginal(line: Sighting) -> bool:
    inside = all(_MARGIN < place < 1 - _MARGIN for place in line.box.centre)
    return line.box.height < _SMALL and not inside


def _surest(readings: list[Sighting]) -> Sighting:
    return max(readings, key=lambda reading: reading.score)


def _spanning(readings: list[Sighting], chosen: Sighting) -> Sighting:
    start, end = min(seen.start for seen in readings), max(seen.end for seen in readings)
    return replace(chosen, start=start, end=end)


def _together(lines: list[Sighting]) -> Iterable[list[Sighting]]:
    """Those that begin together and end together."""

    def split(some: list[Sighting], time: Callable[[Sighting], float]) -> list[list[Sighting]]:
        parts: list[list[Sighting]] = []
        for line in sorted(some, key=time):
            if parts and time(line) - time(parts[-1][0]) <= _TOGETHER_SECONDS:
                parts[-1].append(line)
            else:
                parts.append([line])
        return parts

    begun = split(lines, lambda line: line.start)
    return itertools.chain.from_iterable(split(part, lambda line: line.end) for part in begun)


def _as_text(lines: list[Sighting], *, is_fixture: bool = False) -> ScreenText:
    rows: list[list[Sighting]] = []
    for line in sorted(lines, key=lambda line: line.box.centre[1]):
        if rows and line.box.centre[1] < rows[-1][0].box.bottom:
            rows[-1].append(line)
        else:
            rows.append([line])
    ordered = (line for row in rows for line in sorted(row, key=lambda line: line.box.left))
    whole = _spanning(lines, lines[0])
    read = tuple((line.text, line.box) for line in ordered)
    return ScreenText(whole.start, whole.end, read, is_fixture)
