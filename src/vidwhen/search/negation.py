"""Negation in a sentence. To an encoder "nobody enters" is "somebody enters", so it is either
turned into something that can be searched for, or refused."""

import re
from collections.abc import Callable
from typing import NamedTuple

from vidwhen.core.sentence import quote

_WITHOUT = "without|ohne|sin|sans|senza|sem|zonder|без"
# English, German, Spanish, French, Italian, Portuguese, Dutch, Russian, Chinese and Japanese.
_NEGATOR = re.compile(
    rf"(?<![\w-])(?:{_WITHOUT}|no|not|never|nobody|no-?one|nothing|none|neither|nor|cannot|except"
    r"|\w+n't|(?:do|does|did|is|are|was|ca)nt|nicht|nichts|nie|niemand|kein\w*|nadie|nada|nunca"
    r"|ningún|ningun[oa]|ne|n'\w+|aucune?|jamais|non|nessun[oa]?|não|ninguém|niet|geen|nooit"
    r"|не|нет|никто|ничего)(?![\w-])|[没沒]|不[在是]|ない|ません",
    re.IGNORECASE,
)
# Words in quotes, and on a sign, are things to be seen.
_QUOTED = re.compile(
    r'["“«„][^"”»“]*["”»“]|\bno(?:[ -]\w+){1,2} (?:sign|zone)s?\b|\bno\. ?\d', re.I
)
_LACKING = re.compile(
    rf"(.+?),? (?:{_WITHOUT}|(?:with|but|and|wearing) no|(?:but|and) not"
    r"|(?:(?:who|that) )?(?:(?:is|are) not|not|(?:is|are)n't) (?:wearing|carrying|holding)) (.+)",
    re.IGNORECASE,
)
_ABSENT = re.compile(
    r"(?:there (?:is|are) )?(?:nobody|no[ -]?one|no (?:people|person)"
    r"|no (cars?|traffic|vehicles?|animals?|birds?))(?: is| are)?"
    r"(?: there| here| around| in sight| (?:in|on|at) the \w+)?",
    re.IGNORECASE,
)


class Negation(NamedTuple):
    """What the picture is searched for in a sentence's place."""

    text: str
    without: str | None = None
    absent: str | None = None
    """The subject whose absence `text` asks for."""
    refusal: str | None = None
    """Why it cannot be searched for, if so."""


def read_negation(sentence: str, is_thing: Callable[[str], bool]) -> Negation:
    text = " ".join(sentence.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split()).rstrip(".?!")
    if not (negators := _NEGATOR.findall(_QUOTED.sub(" ", text))):
        return Negation(sentence)
    if absent := _ABSENT.fullmatch(text):
        noun = absent[1] and absent[1].lower()
        return Negation(f"no {noun}" if noun else "nobody is there", absent=noun or "a person")
    if len(negators) == 1 and (lacking := _LACKING.fullmatch(text)) and is_thing(lacking[2]):
        return Negation(lacking[1], without=lacking[2])
    return Negation(
        sentence,
        refusal=f"The sentence {quote(sentence)} has a negation ({quote(negators[0])}), and the "
        "picture cannot be searched for that. Say what is seen, and leave out the rest with "
        "--without. Put words that are written or said in quotes.",
    )
