"""How the vocabularies of scenes differ."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from vidwhen.text.words import lower_words


def word_ratios(sentences: Iterable[str]) -> dict[str, float]:
    """Each word's share of all the words, most frequent first, and ties in alphabetical order."""
    counts = Counter(w for sentence in sentences for w in lower_words(sentence) if w.isalpha())
    total = counts.total()
    return {word: counts[word] / total for word in sorted(counts, key=lambda w: (-counts[w], w))}


def overlap(first: Mapping[str, float], second: Mapping[str, float], percent: float = 100) -> float:
    """The IoU of the most frequent `percent` of each vocabulary, as `word_ratios` orders them."""
    a, b = (set(list(own)[: math.ceil(len(own) * percent / 100)]) for own in (first, second))
    return len(a & b) / max(len(a | b), 1)
