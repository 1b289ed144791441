"""Negation in a sentence. To an encoder "nobody enters" is "somebody enters", so it is either
turned into something that can be searched for, or refused."""

import re
from collections.abc import Callable
from typing import NamedTuple

from vidwhen.core.sentence import quote
from vidwhen.things.request import read_request

_WITHOUT = "without|ohne|sin|sans|senza|sem|zonder|без"
# English, German, Spanish, French, Italian, Portuguese, Dutch, Russian, Chinese and Japanese.
_NEGATOR = re.compile(
    rf"(?<![\w-])(?:{_WITHOUT}|no|not|never|nobody|no-?one|nothing|none|neither|nor|cannot|except"
    r"|\w+n't|(?:do|does|did|is|are|was|ca)nt|nicht|nichts|nie|niemand|kein\w*|nadie|nada|nunca"
    r"|ningún|ningun[oa]|ne|n'\w+|aucune?|jamais|non|nessun[oa]?|não|ninguém|niet|geen|nooit"
    r"|не|нет|никто|ничего)(?![\w-])|[没沒]|不[在是]|ない|ません",
    re.IGNORECASE,
)
# Words in quotes, and on a sign, are things to be seen. English has "non" before a word's stem.
_QUOTED = re.compile(
    r'["“«„][^"”»“]*["”»“]|\bno(?:[ -]\w+){1,2} (?:sign|zone)s?\b|\bno\. ?\d'
    r"|(?:^an?|\bthe) non\b|\bnon (?:stop|\w+ing)\b",
    re.IGNORECASE,
)
_LACKING = re.compile(
    rf"(.+?),? (?:{_WITHOUT}|(?:with|but|and|wearing) no|(?:but|and) not"
    r"|(?:(?:who|that) )?(?:(?:is|are) not|not|(?:is|are)n't) (?:wearing|carrying|holding)) (.+)",
    re.IGNORECASE,
)
_NONE_AT_A_PLACE = re.compile(r"(?:there \w+ )?no[\w -]*? (?:in|on|at|by|near) the \w+", re.I)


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
    if (request := read_request(text)) and request.absent:
        plain = "nobody is there" if request.is_person else f"no {request.noun}"
        return Negation(plain, absent=request.looks)
    if len(negators) == 1 and (lacking := _LACKING.fullmatch(text)) and is_thing(lacking[2]):
        return Negation(lacking[1], without=lacking[2])
    advice = "Say what is seen, and leave out the rest with --without."
    if _NONE_AT_A_PLACE.fullmatch(text):
        advice += ' For one part of the picture, ask "nobody is there" with --region.'
    return Negation(
        sentence,
        refusal=f"The sentence {quote(sentence)} has a negation ({quote(negators[0])}), and the "
        f"picture cannot be searched for that. {advice} Put words that are written or said in "
        "quotes.",
    )
