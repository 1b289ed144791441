"""A score in words, alike in the terminal, in plots and on the page."""

import math

from vidwhen.core.spans import MATCH_SCORE, Moment

# Round the line at 0.5, a verdict is wrong too often to be stated plainly.
CLEAR_MISS, CLEAR_MATCH = 0.35, 0.65

HEADINGS = {"match": "Found", "possibly": "Possibly", "guess": "Not here"}


def verdict_of(score: float, min_score: float = MATCH_SCORE) -> str:
    """One of "match", "possibly" and "guess". A line that the user draws is taken as sharp."""
    if min_score != MATCH_SCORE:
        return "match" if score >= min_score else "guess"
    return "match" if score >= CLEAR_MATCH else "possibly" if score >= CLEAR_MISS else "guess"


def format_score(score: float) -> str:
    """Rounded down, so that a score just under a line never prints as the line itself."""
    return f"{math.floor(round(100 * score, 9)) / 100:.2f}"


def describe_parts(moment: Moment) -> str | None:
    """Such as "a bottle, but no cat". A clear match needs no excuse."""
    if not moment.lacks or moment.score >= CLEAR_MATCH:
        return None
    missing = " and ".join(f"no {without_article(name)}" for name in moment.lacks)
    return f"{' and '.join(moment.shows)}, but {missing}" if moment.shows else missing


def without_article(name: str) -> str:
    return name.removeprefix("a ").removeprefix("an ")
