"""The words of a sentence, as models and vocabulary statistics see them."""

import re
import unicodedata

# Chinese and Japanese are written without spaces, so each character stands alone. Trained
# models store the words that come of this, so other such scripts cannot be added.
HAN_AND_KANA = "\u3040-\u30ff\u3400-\u9fff"


def split_words(sentence: str) -> list[str]:
    """In their own letter case, without punctuation. A clitic such as 's is a word."""
    sentence = unicodedata.normalize("NFC", sentence).replace(
        "\N{RIGHT SINGLE QUOTATION MARK}", "'"
    )
    # Not \w, which would break words at the vowel marks of Indic scripts.
    kept = "".join(c if c == "'" or unicodedata.category(c)[0] in "LNMS" else " " for c in sentence)
    return re.findall(rf"[{HAN_AND_KANA}]|(?<=\w)'\w+|[^\s'{HAN_AND_KANA}]+", kept)


def lower_words(sentence: str) -> list[str]:
    return [word.lower() for word in split_words(sentence)]
