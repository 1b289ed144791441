"""Scores and answers in words, alike in the terminal, in files, in plots and on the page."""

import math

from vidwhen.core.spans import MATCH_SCORE, Answer, Moment
from vidwhen.core.timeparse import format_time

_CLEAR_MATCH = 0.65


def verdict_of(score: float, min_score: float = MATCH_SCORE) -> str:
    return "match" if score >= min_score else "guess"


def heading_of(answer: Answer) -> str:
    if not answer.calibrated:
        return "Ranked only"
    return "Found" if answer.found else "Possibly" if answer.near_misses else "Not here"


def tally(answer: Answer) -> str:
    """How many matches there are, and what that count leaves out. Empty if there is none."""
    count, seconds, sentences = answer.matches, answer.total_seconds, []
    if seconds or count:
        length = f"{seconds:.1f} s" if seconds < 60 else format_time(seconds)
        about = "About " * any(moment.is_countable and moment.rough for moment in answer)
        sentences.append(
            f"{about}{count:,} {'match' if count == 1 else 'matches'}, {length} in all."
        )
    if rough := answer.uncounted:
        spans = "1 rough span is" if rough == 1 else f"{rough:,} rough spans are"
        sentences.append(f"{spans} not counted, as the video is away.")
    if short := answer.near_misses:
        sentences.append(f"{short:,}{' more' * answer.found} fell just short.")
    return " ".join(sentences)


def format_score(score: float) -> str:
    """Rounded down, so that a score just under a line never prints as the line itself."""
    return f"{math.floor(round(100 * score, 9)) / 100:.2f}"


def describe_parts(moment: Moment) -> str | None:
    """Such as "a bottle, but no cat". A clear match needs no excuse."""
    if not moment.lacks or moment.score >= _CLEAR_MATCH:
        return None
    missing = " and ".join(f"no {without_article(name)}" for name in moment.lacks)
    return f"{' and '.join(moment.shows)}, but {missing}" if moment.shows else missing


def without_article(name: str) -> str:
    return name.removeprefix("a ").removeprefix("an ")
