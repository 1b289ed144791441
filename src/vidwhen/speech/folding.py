"""One spelling for words that differ only in case, accents or the form of a character.

A library's full-text index stores the result, so a change here needs a migration.
"""

import re
import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any

from vidwhen.text.words import HAN_AND_KANA

# Scripts in which spaces do not part the words: also Thai and Lao, Burmese, Khmer, rarer Han,
# and Korean, which writes a word together with its particles.
UNSPACED = re.compile(
    f"([{HAN_AND_KANA}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\U00020000-\U0003ffff\uac00-\ud7a3])"
)

# Marks that writers may leave out. The vowel signs of Indic scripts and Thai, and the voicing
# marks of kana, make another word, and stay.
_ACCENT = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\ufe00-\ufe2f"
    "\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u0730-\u074a"  # Hebrew to Syriac
    "\u093c\u09bc\u0a3c\u0abc\u0b3c]"  # the nukta
)
# Letters that Unicode does not take apart, as they are typed on a keyboard without them.
_TYPED = {"\u0131": "i", "æ": "ae", "œ": "oe", "ð": "d", "þ": "th", "\u200b": " "}
_TYPED |= {"\u0640": "", "\u0671": "\u0627", "\u0629": "\u0647"}  # tatweel, wasla, teh marbuta
_TYPED |= {"\u0649": "\u064a", "\u06cc": "\u064a", "\u06a9": "\u0643"}  # forms of yeh and kaf


def spaced(text: str) -> str:
    """Folded, with each character of a script that has no spaces as a word of its own."""
    if text.isascii():
        return text.lower()
    folded = "".join(map(_folded, unicodedata.normalize("NFKD", text)))
    return UNSPACED.sub(r" \1 ", unicodedata.normalize("NFC", folded))


@cache
def _folded(character: str) -> str:
    kind = unicodedata.category(character)
    if kind == "Nd":
        return str(unicodedata.decimal(character))
    if kind[0] == "M":
        return "" if _ACCENT.match(character) else character
    if "\u30a1" <= character <= "\u30f6":  # katakana, as hiragana
        return chr(ord(character) - 0x60)
    if character >= "\u3400" and UNSPACED.match(character):
        return str(_simplifier().convert(character))
    if len(lower := character.casefold()) > 1 or lower in _TYPED:
        return _TYPED.get(lower, lower)
    if kind == "Cf":  # soft hyphens, joiners and marks of direction
        return ""
    # A stroke or a hook is part of the letter, and shows only in its name.
    name = unicodedata.name(lower, "")
    if stroked := re.match(r"((?:LATIN|CYRILLIC) SMALL LETTER \w+) WITH ", name):
        with suppress(KeyError):
            return unicodedata.lookup(stroked[1])
    return lower


@cache
def _simplifier() -> Any:
    """Of traditional Chinese. It gets single characters, so a word folds alike anywhere."""
    from opencc import OpenCC

    return OpenCC("t2s")
