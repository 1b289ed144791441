"""Splitting an English sentence into the parts that can be looked for on their own.

This is a look-up in a vocabulary, with a few rules in place of a tagger. A word that is in doubt
is passed over, since the whole sentence is scored in any case.
"""

import re
from dataclasses import dataclass, field

from vidwhen.localize.zero_shot.concepts import Concept, spellings
from vidwhen.text.words import lower_words

_WOMEN = {"woman", "women", "lady", "ladies"}
_MEN = {"man", "men", "guy", "guys"}
_ANYONE = {
    "person",
    "persons",
    "people",
    "someone",
    "somebody",
    "anyone",
    "anybody",
    "human",
    "humans",
}
_PEOPLE = _ANYONE | _WOMEN | _MEN | {"boy", "boys", "girl", "girls", "he", "she"}
_ARTICLES = {"a", "an", "the", "some", "any", "one", "another"}
_BEFORE_A_VERB = _PEOPLE | {"they", "it", "who", "then"}
# What follows these words need not be in the picture.
_UNSEEN = {"no", "not", "without", "nobody", "never", "except", "'t", "about", "like", "as"}
_UNSEEN |= {"says", "saying", "mentions", "discusses", "discussing", "describes", "describing"}
# Articles of other languages, in which "van" and "hat" are not things.
_FOREIGN = {"ein", "eine", "der", "das", "een", "het", "un", "una", "une", "el", "le", "les", "uma"}
_ENDINGS = (("", ""), ("s", ""), ("es", ""), ("ies", "y"))
_PAST_ENDINGS = (("ed", ""), ("d", ""), ("ied", "y"))


@dataclass
class Parts:
    """What a sentence says is in the picture."""

    things: list[tuple[Concept, ...]] = field(default_factory=list)
    """Any one of a tuple will do, as in "a cup or a glass"."""
    actions: list[Concept] = field(default_factory=list)
    """Only those of people."""
    colours: list[Concept] = field(default_factory=list)
    person: bool = False
    gender: str | None = None
    """"man" or "woman", unless both are named."""
    side: int = 0
    """1 for "on the right", and -1 for "on the left"."""
    alone: bool = False
    """Whether the sentence says no more than one thing, or one word for people."""


def split_parts(sentence: str, vocabulary: str) -> Parts:
    words = lower_words(sentence.replace("/", " or "))
    if _FOREIGN.intersection(words):
        return Parts()
    content = [word for word in words if word not in _ARTICLES]
    words = words[: next((n for n, word in enumerate(words) if word in _UNSEEN), None)]
    parts = Parts(person=bool(_PEOPLE.intersection(words)))
    women, men = _WOMEN.intersection(words), _MEN.intersection(words)
    if bool(women) != bool(men) and "or" not in words:
        parts.gender = "woman" if women else "man"
    if side := re.search(r"\b(?:on|at) the (left|right)\b", " ".join(words)):
        parts.side = 1 if side[1] == "right" else -1

    at, thing_end = 0, None
    while at < len(words):
        concept, length = _concept_at(words, at, spellings(vocabulary))
        if concept is None:
            pass
        elif concept.kind == "colour":
            parts.colours.append(concept)
        elif concept.kind == "action":
            if parts.person or not parts.things:
                parts.actions.append(concept)
        else:
            between = None if thing_end is None else " ".join(words[thing_end:at])
            if between == "":
                parts.things[-1] = (concept,)  # "dog food" shows food, and perhaps no dog
            elif between and re.fullmatch(r"or( \w+){0,3}", between):
                parts.things[-1] += (concept,)
            else:
                parts.things.append((concept,))
            thing_end = at + length
            parts.alone = length == len(content)
        at += length
    if len(content) == 1 and content[0] in _ANYONE | _WOMEN | _MEN:
        parts.alone = True
    if parts.person and re.search(r"\bor\b", " ".join(words[:4])) and parts.things:
        return Parts()  # "a person or a dog" needs neither
    return parts


def _concept_at(
    words: list[str], at: int, meanings: dict[str, list[Concept]]
) -> tuple[Concept | None, int]:
    """The longest match, and how many words it takes. The word before tells noun from verb."""
    before = words[at - 1] if at else ""
    for length in (2, 1) if at + 1 < len(words) else (1,):
        written = " ".join(words[at : at + length])
        for ending, stem_end in _ENDINGS + _PAST_ENDINGS:
            if not written.endswith(ending):
                continue
            for concept in meanings.get(written.removesuffix(ending) + stem_end, ()):
                if concept.kind == "action":
                    if before not in _ARTICLES:
                        return concept, length
                elif (ending, stem_end) in _ENDINGS and before not in _BEFORE_A_VERB:
                    return concept, length
    return None, 1
