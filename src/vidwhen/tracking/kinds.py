"""The kinds of thing that tracks are named among, and which of them a user's words ask for."""

import itertools
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidwhen.text.words import lower_words

PERSON, VEHICLE, ANIMAL, OBJECT, NOTHING = "person", "vehicle", "animal", "object", "nothing"

_FIELDS: dict[str, Any] = tomllib.loads(Path(__file__).with_name("kinds.toml").read_text("utf-8"))
_ARTICLES = {"a", "an", "the", "any", "some", "all", "every", "each"}
_ANYTHING = {"thing", "things", "anything", "something", "everything", "object", "objects"}
# What follows these tells more of the thing, and is not the thing.
_LINKS = {"with", "on", "in", "at", "of", "by", "near", "that", "who", "which", "wearing"}
_PLURALS = (("", ""), ("s", ""), ("es", ""), ("ies", "y"))


@dataclass(frozen=True)
class Kind:
    """One name that a track can have."""

    name: str
    group: str

    @property
    def phrase(self) -> str:
        return self.name if self.group == NOTHING else with_article(self.name)


@dataclass(frozen=True)
class Wanted:
    """What a user's words ask of one thing."""

    text: str
    """Those words, without articles at their start."""
    kinds: frozenset[int] = frozenset()
    """Places in `KINDS`. None of them, if the words name no kind that is listed."""
    noun: str = ""
    colours: tuple[int, ...] = ()
    """Places in `COLOURS`. Any of them will do."""
    sort: int | None = None
    """A place in `PEOPLE`."""
    says_more: bool = False
    """Whether there are other words too, as in "a person with a backpack"."""


def _entries() -> Iterator[tuple[str, list[str]]]:
    for group, fields in _FIELDS["groups"].items():
        yield from ((group, entry.split("/")) for entry in fields["kinds"])


KINDS = tuple(Kind(words[0], group) for group, words in _entries())
COLOURS = tuple(entry.split("/")[0] for entry in _FIELDS["colours"])
RARE_PAINTS = [COLOURS.index(colour) for colour in _FIELDS["rare_paints"]]
COMMON = frozenset(_FIELDS["common"])
ROLES, _RIDERS = (
    frozenset(_FIELDS["groups"][PERSON][key].split("/")) for key in ("roles", "riders")
)
PEOPLE = tuple(_FIELDS["people"])
COLOURED: dict[str, str] = {
    group: fields["coloured"] for group, fields in _FIELDS["groups"].items() if group != NOTHING
}
"""For each group, a phrase with a place for a colour."""


def in_group(*groups: str) -> frozenset[int]:
    return frozenset(place for place, kind in enumerate(KINDS) if kind.group in groups)


def _numbered(entries: Sequence[str]) -> dict[str, int]:
    return {word: place for place, entry in enumerate(entries) for word in entry.split("/")}


_COLOUR_WORDS, _PEOPLE_WORDS = (
    _numbered(_FIELDS["colours"]),
    _numbered([*_FIELDS["people"].values()]),
)
KIND_WORDS = {
    word: place
    for place, (group, words) in enumerate(_entries())
    for word in words
    if group != NOTHING
}
"""Each word for a single kind, and its place in `KINDS`."""


def _nouns() -> dict[str, frozenset[int]]:
    nouns = {word: frozenset([place]) for word, place in KIND_WORDS.items()}
    for group, fields in _FIELDS["groups"].items():
        if "words" in fields:
            nouns |= dict.fromkeys(fields["words"].split("/"), in_group(group))
    for entry, names in _FIELDS["classes"].items():
        nouns |= dict.fromkeys(entry.split("/"), frozenset(KIND_WORDS[name] for name in names))
    nouns |= dict.fromkeys([*_PEOPLE_WORDS, *ROLES, *_RIDERS], in_group(PERSON))
    return nouns | dict.fromkeys(_ANYTHING, in_group(*COLOURED))


_NOUNS = _nouns()


def with_article(name: str) -> str:
    return f"{'an' if name[:1] in 'aeiou' else 'a'} {name}"


def read_wanted(text: str) -> list[Wanted]:
    """One for each alternative, as in "cars and trucks"."""
    pieces = [_read(piece) for piece in re.split(r"(?i)\b(?:or|and)\b|[,/]", text)]
    if len(pieces) > 1 and all(piece.kinds and not piece.says_more for piece in pieces):
        return pieces
    return [_read(text)]


def is_a(name: str, text: str) -> bool:
    """Whether a thing that is called `name` is also a `text`, as a lorry is a vehicle."""
    return any(
        narrow.text == broad.text
        or (
            frozenset() < narrow.kinds <= broad.kinds
            and set(broad.colours) <= set(narrow.colours)
            and broad.sort in (None, narrow.sort)
            and not broad.says_more
        )
        for narrow, broad in itertools.product(read_wanted(name), read_wanted(text))
    )


def _read(text: str) -> Wanted:
    words = list(itertools.dropwhile(_ARTICLES.__contains__, lower_words(text)))
    phrase = " ".join(words) or text.strip()
    ahead = list(itertools.takewhile(lambda word: word not in _LINKS, words))
    if not (found := _head_noun(ahead)):
        return Wanted(phrase)
    noun, first, after = found
    rest = [word for word in (*words[:first], *words[after:]) if word not in _ARTICLES]
    # In "a person with a red bag", the colour is not the person's.
    worn = _NOUNS[noun] == in_group(PERSON) and words[after : after + 1] in (["in"], ["wearing"])
    colours = [_COLOUR_WORDS[w] for w in (rest if worn else words[:first]) if w in _COLOUR_WORDS]
    plain = {"in", "wearing", "clothes", "or", "and", *_COLOUR_WORDS} if colours else set()
    says_more = not plain.issuperset(rest)
    if noun in _RIDERS:
        noun, says_more = PERSON, True
    return Wanted(phrase, _NOUNS[noun], noun, tuple(colours), _PEOPLE_WORDS.get(noun), says_more)


def _head_noun(words: list[str]) -> tuple[str, int, int] | None:
    """With the places of its first word and of the next. In "a dog walker" it is the walker."""
    head = None
    for last in range(len(words)):
        spans = ((first, last + 1) for first in (last - 1, last) if first >= 0)
        nouns = ((_singular(" ".join(words[a:b])), a, b) for a, b in spans)
        if found := next(((noun, a, b) for noun, a, b in nouns if noun), None):
            head = found
        elif head:
            break
    return head


def _singular(word: str) -> str | None:
    forms = (word.removesuffix(end) + stem for end, stem in _PLURALS if word.endswith(end))
    return next((form for form in forms if form in _NOUNS), None)
