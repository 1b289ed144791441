"""Comparing text that a machine has read, and may have misread.

A library's index stores the result of `letter_pairs`, so a change to it needs a migration.
"""

import itertools
import operator
import re
import unicodedata

from vidwhen.speech.folding import spaced
from vidwhen.speech.normalizing import respelled

_LOOK_ALIKE = str.maketrans("01i", "oll")
_LONG_LINE = 12
# Of the letters that the reader's model can give: Latin, Greek without accents, kana and Han.
_KNOWN = re.compile(
    "[\0-\u02ff\u0391-\u03a9\u03b1-\u03c1\u03c3-\u03c9\u1e00-\u1e9f\u3000-\u30ff"
    "\u3400-\u9fff\uff00-\uff9f]"
)
READABLE = "The reader knows Chinese, Japanese and Latin letters, but not all Vietnamese ones."


def is_readable(character: str) -> bool:
    return not character.isalpha() or bool(_KNOWN.match(character))


def plain_words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    return _split(spaced(text))


def respelled_words(text: str) -> list[str]:
    """With numbers, money, dates and spellings in one form, too."""
    return _split(respelled(text))


def _split(folded: str) -> list[str]:
    if folded.isascii():
        return re.findall("[a-z0-9]+", folded)
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split()


def blurred(word: str) -> str:
    """With one spelling for the signs that many typefaces draw alike."""
    return word.translate(_LOOK_ALIKE)


def words_of(text: str) -> list[str]:
    return list(map(blurred, respelled_words(text)))


def letter_pairs(text: str) -> str:
    """What a library's index holds. Any run of letters can be looked up in it as a phrase."""
    letters = "".join(words_of(text))
    return " ".join(letters[place : place + 2] for place in range(len(letters)))


def is_one_slip(first: str, second: str) -> bool:
    """Whether at most one letter is changed, lost or added. "rn" for "m" counts as one."""
    same = sum(itertools.takewhile(bool, map(operator.eq, first, second)))
    a, b = first[same:], second[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a.replace("rn", "m") == b.replace("rn", "m")


def is_same_text(first: str, second: str) -> bool:
    """Whether two readings may be of one line. "Take 5" and "Take 6" are two, as are A and B."""
    a, b = "".join(words_of(first)), "".join(words_of(second))
    if a == b or min(len(a), len(b)) < _LONG_LINE or not is_one_slip(a, b):
        return a == b
    return _labels(first) == _labels(second)


def form_of(text: str) -> str:
    """What stays the same while a clock or a counter runs."""
    return re.sub(r"\d+", "0", "".join(plain_words(text)))


def _labels(text: str) -> list[str]:
    return re.findall(r"\d+|\b[b-z]\b", " ".join(plain_words(text)))
