"""Numbers, in words or in figures, rewritten as one token of digits.

A line's language is seldom known, so every language is tried and the longest number wins.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from text_to_num import Token, alpha2digit, find_numbers

from vidwhen.speech.folding import spaced

POINT = "point"
"""Stands for the decimal point, at which a full-text index would split the number."""

_PARSED = ("en", "de", "fr", "es", "pt", "it", "nl")  # by text2num
# By script: the languages whose number words are taken from Unicode's rules for spelling them.
_SPELLED = {"CYRILLIC": ("ru", "uk"), "GREEK": ("el",), "DEVANAGARI": ("hi",), "CJK": ("zh",)}
_SCALES = [10**power for power in range(2, 10)]
# Alone, these are more often other words.
_HOMONYMS = {"o", "once", "due", "elf", "cent", "mil", "miles", "seize", "otto", "sei", "primer"}
_HOMONYMS |= {"quince", "none", "non", "null", "quart", "premier", "prima", "seconde", "segundo"}
_ACCENTED = {"funf": "fünf", "fuenf": "fünf", "zwolf": "zwölf", "zwoelf": "zwölf"}
_ACCENTED |= {"ieme": "ième", "eeen": "eeën", "ieen": "ieën", "lhao": "lhão", "lhoes": "lhões"}
_ACCENTED |= {"ntidos": "ntidós", "eintitres": "eintitrés", "eintiseis": "eintiséis"}
_UNACCENTED = re.compile("|".join(_ACCENTED))
_TOKEN = re.compile(
    r"\d{1,3}(?: \d{3})+\b(?![.,:]\d)|\d+(?:[.,:]\d+)*(?:(?:st|nd|rd|th)\b)?"
    r"|(?:[^\W\d]|[\u0900-\u0963])+|[^\s-]"
)
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([., ])\d{3})(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_MOST_DIGITS = 24


class _Number(NamedTuple):
    first: int
    stop: int
    """Of its tokens."""
    value: Decimal
    in_words: bool = True


@dataclass
class _Word(Token):  # type: ignore[misc]
    word: str

    def text(self) -> str:
        return self.word


def in_digits(text: str) -> str:
    """Of folded text. "1,500", "fifteen hundred" and "1.5 thousand" are all "1500"."""
    tokens = list(_TOKEN.finditer(text))
    words, pieces, reached = [token[0] for token in tokens], [], 0
    for first, stop, value, _ in _joined(_longest(words), words):
        pieces += [text[reached : tokens[first].start()], f"{value.normalize():f}"]
        pieces[-1], reached = pieces[-1].replace(".", POINT), tokens[stop - 1].end()
    return "".join(pieces) + text[reached:]


def _longest(words: Sequence[str]) -> Iterator[_Number]:
    languages = {language for word in words for language in _languages(word)}
    numbers = [*_in_figures(words), *_composed(words)]
    numbers += [
        n for language in _PARSED if language in languages for n in _parsed(words, language)
    ]
    reached = 0
    for number in sorted(numbers, key=lambda number: (number.first, -number.stop)):
        if number.first >= reached:
            reached = number.stop
            yield number


def _in_figures(words: Sequence[str]) -> Iterator[_Number]:
    for place, word in enumerate(words):
        if not (word[0].isdecimal() and len(word := word.rstrip("stndrh")) <= _MOST_DIGITS):
            continue
        if grouped := _GROUPED.fullmatch(word):
            word = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
        elif clock := re.fullmatch(r"(\d\d?):(\d\d)", word):  # as "ten thirty" becomes
            word = clock[1] + clock[2].replace("00", "")
        if re.fullmatch(r"\d+(?:[.,]\d+)?", word):
            yield _Number(place, place + 1, Decimal(word.replace(",", ".")), in_words=False)


@lru_cache(maxsize=1 << 16)
def _languages(word: str) -> list[str]:
    """Those in which it is a number."""
    word = _accented(word)
    return [code for code in _PARSED if word.isalpha() and alpha2digit(word, code, 0) != word]


def _accented(word: str) -> str:
    return _UNACCENTED.sub(lambda plain: _ACCENTED[plain[0]], word)


def _parsed(words: Sequence[str], language: str) -> Iterator[_Number]:
    for found in find_numbers([_Word(_accented(word)) for word in words], language, 0):
        word, before = words[found.start], words[max(found.start - 1, 0)]
        is_article = found.value == 1 and language != "en" and not found.is_ordinal
        is_time = word == "second" and before in ("a", "one", "1", "per")
        is_vague = language in ("en", "fr") and word.endswith("s") and word != "trois"  # millions
        is_other_word = is_article or is_time or is_vague or word in _HOMONYMS
        if found.end > found.start + 1 or not is_other_word:
            yield _Number(found.start, found.end, Decimal(repr(found.value)))


def _composed(words: Sequence[str]) -> Iterator[_Number]:
    """Where text2num has no parser: a scale multiplies what is before it, and the rest adds."""
    first, terms = 0, list[int]()
    for place, word in enumerate([*words, "."]):
        script = "" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
        value = 0 if word == "\u3007" else _number_words(script).get(word)
        is_scale = value in _SCALES or (value == 10 and script == "CJK")
        last = str(next(filter(None, reversed(terms)), 1))
        room = 10 ** (len(last) - len(last.rstrip("0")))  # what its zeros leave to be filled
        if terms and (value is None or not (is_scale or (value < room and room > 1))):
            yield _Number(first, place, Decimal(sum(terms)))
            terms = []
        if value is not None:
            first = first if terms else place
            if is_scale:
                value *= sum(term for term in terms if term < value) or 1
                terms = [term for term in terms if term >= _number_words(script)[word]]
            terms.append(value)


@cache
def _number_words(script: str) -> dict[str, int]:
    """In every case and gender."""
    if script not in _SPELLED:
        return {}
    from unicode_rbnf import RbnfEngine

    words: dict[str, int] = {}
    for engine in map(RbnfEngine.for_language, _SPELLED[script]):

        def spellings(value: int, engine: RbnfEngine = engine) -> list[list[str]]:
            texts = engine.format_number(value).text_by_ruleset.items()
            return [spaced(text).split() for name, text in texts if "financial" not in name]

        for value in [*range(100), *range(100, 1000, 100)]:
            words |= {said[0]: value for said in spellings(value) if len(said) == 1}
        for scale in _SCALES:
            for said in (said for times in (1, 2, 5) for said in spellings(times * scale)):
                words.setdefault(said[-1], scale)
        words |= {said[0]: 100 for said in spellings(101) if said[0] not in words}  # as in Greek
    return words


def _joined(numbers: Iterator[_Number], words: Sequence[str]) -> list[_Number]:
    """As in "1.5 million", "nineteen eighty-four" and "seven oh five"."""
    joined: list[_Number] = []
    for number in numbers:
        if joined and number.in_words:
            last, value = joined[-1], number.value
            between = list(words[last.stop : min(number.first, last.stop + 2)])
            is_tail = between in (["oh"], ["o"]) if value < 10 else not between and value < 100
            if not between and value in _SCALES and last.value < value:
                number = _Number(joined.pop().first, number.stop, last.value * value)
            elif is_tail and last.in_words and 0 < last.value < 100:
                number = _Number(joined.pop().first, number.stop, last.value * 100 + value)
        joined.append(number)
    return joined
