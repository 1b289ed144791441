"""Reading how a thing moves from a sentence in another language than English, by a glossary."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from vidwhen.text.words import HAN_AND_KANA, lower_words

_TABLES = ("counts", "nouns", "verbs", "ways")


class Gloss(NamedTuple):
    """The English for each part of a sentence. One that it does not have is empty."""

    counts: str
    nouns: str
    verbs: str
    ways: str
    rest: str
    """Its own words, without those for how many and how it moves."""
    says_more: bool
    """Whether the glossary lacks some of its words."""


@cache
def glossaries() -> dict[str, list[tuple[re.Pattern[str], str, str]]]:
    """For each language: a pattern, its table and its English, the longest first."""
    languages: dict[str, Any] = tomllib.loads(
        Path(__file__).with_suffix(".toml").read_text("utf-8")
    )
    found = {}
    for language, fields in languages.items():
        rows = [(table, *pair) for table in _TABLES for pair in fields[table].items()]
        entries = [
            (re.sub(rf"(?<=[{HAN_AND_KANA}])(?=.)", " ", entry), table, english)
            for table, english, written in (*rows, ("filler", "", fields["filler"]))
            for entry in written.split("/")
        ]
        entries.sort(key=lambda entry: (-entry[0].count(" "), "*" in entry[0]))
        found[language] = [
            (re.compile(rf"(?<!\S){entry.replace('*', '[^ ]*')}(?!\S)"), table, english)
            for entry, table, english in entries
        ]
    return found


def gloss(sentence: str) -> Gloss | None:
    """By the language that accounts for most of its words. None unless that is two and a third."""
    words = lower_words(sentence)
    known, best = max(_read(" ".join(words), entries) for entries in glossaries().values())
    return best if known >= max(2, len(words) / 3) else None


def _read(text: str, entries: list[tuple[re.Pattern[str], str, str]]) -> tuple[int, Gloss]:
    """And how many of its words are known."""
    left, rest, found = text, list(text), list[tuple[int, str, str]]()
    for pattern, table, english in entries:
        for match in pattern.finditer(left):
            start, end = match.span()
            found.append((start, table, english))
            left = left[:start] + " " * (end - start) + left[end:]
            if table not in ("nouns", "filler"):
                rest[start:end] = " " * (end - start)
    first = {table: english for _, table, english in sorted(found, reverse=True)}
    kept = re.sub(rf"(?<=[{HAN_AND_KANA}]) ", "", " ".join("".join(rest).split()))
    counts, nouns, verbs, ways = (first.get(table, "") for table in _TABLES)
    known = len(text.split()) - len(left.split())
    return known, Gloss(counts, nouns, verbs, ways, kept, bool(left.split()))
