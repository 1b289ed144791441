"""Sentences that put two events in order, with "then", "after" or "before"."""

import itertools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from vidwhen.core.nms import distinct
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.localize.base import Locate, ScoredSpan

_LINK = re.compile(r"[,;]? (?:and |but )?(then|after|before),? ", re.IGNORECASE)
_OPENING = re.compile(r"(after|before) ([^,]+), (.+)", re.IGNORECASE)
_SUBJECT = re.compile(
    r"(?:(?:an?|the|one|another|two|some) )?(?:\w+ ){0,2}?\w+(?= (?:is|are|\w+(?:s|ing|ed))\b)",
    re.IGNORECASE,
)
_HAS_SUBJECT = re.compile(
    r"(?:an?|the|one|another|two|some|he|she|it|they|someone|somebody|people|person)\b",
    re.IGNORECASE,
)
_MOST_APART_SECONDS = 30.0
_SLACK_SECONDS = 1.0  # the ends of two spans are not so exact that they never overlap
_LEAST_CANDIDATES = 24
_DISORDER = 0.6  # what is left of a score when both parts are there, but not in that order


class Order(NamedTuple):
    earlier: str
    later: str
    answer: str
    """Which of them is asked for: "earlier", "later" or "both"."""


def order_of(sentence: str, is_thing: Callable[[str], bool]) -> Order | None:
    """None unless both sides say that something happens, so not for "a man before a crowd"."""
    text = " ".join(sentence.split()).rstrip(".")
    if opening := _OPENING.fullmatch(text):
        link, other, main = opening.groups()
    elif middle := _LINK.search(text):
        main, link, other = text[: middle.start()], middle[1], text[middle.end() :]
    else:
        return None
    if not _HAS_SUBJECT.match(other):  # "he sits down, then reads"
        if link.lower() != "then" and is_thing(other):  # "he walks after dark"
            return None
        subject = _SUBJECT.match(main)
        other = f"{subject[0] if subject else 'a person'} {other}"
    if is_thing(main) or is_thing(other):
        return None
    orders = {
        "then": Order(main, other, "both"),
        "before": Order(main, other, "earlier"),
        "after": Order(other, main, "later"),
    }
    return orders[link.lower()]


def in_stated_order(locate: Locate, is_thing: Callable[[str], bool]) -> Locate:
    """Finds each part of such a sentence, and pairs spans that follow each other closely."""

    def ordered(sentence: str, top: int) -> list[ScoredSpan]:
        if (order := order_of(sentence, is_thing)) is None:
            return locate(sentence, top)
        firsts, seconds = (_likely(locate, part) for part in order[:2])
        found = sorted(_pairs(firsts, seconds, order.answer), key=lambda span: -span.score)
        # Where the parts never come in that order, the answer is a guess at the one asked for.
        asked = seconds if order.answer == "later" else firsts
        doubt = _DISORDER * min(firsts[0].score, seconds[0].score, MATCH_SCORE) / asked[0].score
        found += [replace(span, score=span.score * doubt) for span in asked]
        return list(itertools.islice(distinct(sorted(found, key=lambda span: -span.score)), top))

    return ordered


def _likely(locate: Locate, part: str) -> list[ScoredSpan]:
    """Every match, and some guesses."""
    count = _LEAST_CANDIDATES
    while len(spans := locate(part, count)) == count and spans[-1].score >= MATCH_SCORE:
        count *= 4
    return [replace(span, score=max(span.score, 1e-9)) for span in spans]


def _pairs(firsts: list[ScoredSpan], seconds: list[ScoredSpan], answer: str) -> list[ScoredSpan]:
    pairs = []
    for one in firsts:
        for two in seconds:
            gap = two.start - one.end
            overlap = max(_SLACK_SECONDS, min(one.end - one.start, two.end - two.start) / 2)
            if (
                -overlap <= gap <= _MOST_APART_SECONDS
                and one.start < two.start
                and one.end < two.end
            ):
                # Of two pairs that are as sure, the closer one is meant.
                score = min(one.score, two.score) * (1 - 0.2 * max(gap, 0) / _MOST_APART_SECONDS)
                span = {"earlier": one, "later": two, "both": replace(one, end=two.end)}[answer]
                pairs.append(replace(span, score=score))
    return pairs
