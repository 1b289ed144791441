"""For each label, others in which its nouns or its verbs are replaced by ones that really differ.

Labels are paired, and each is the other's negative. So a sentence or a video is wrong as often as
it is right, and how common it is gives nothing away.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from vidwhen.core.spans import Span
from vidwhen.text.tagging import NOUN, VERB, Tagged

ROUNDS = 16
_TRIES = 6  # at each degree of likeness, in a round
_COMPARED = 6  # of a label's nouns, and of its verbs: the commonest
_LIFT, _LEAST_VIDEOS, _LEAST_CHANCE = 3, 2, 0.2
_PREPOSITIONS = frozenset(
    {"across", "along", "around", "as", "at", "behind", "by", "down", "from", "in", "inside"}
    | {"into", "near", "next", "over", "through", "to", "towards", "under", "while", "with"}
)

Numbers = NDArray[np.intp]
Flags = NDArray[np.bool_]
Suits = Callable[[Numbers, Numbers], Flags]


def mine_negatives(videos: Sequence[str], tags: Sequence[Tagged]) -> Numbers:
    """[labels, ROUNDS]: each label's partner in each round, or -1 where it has none.

    Partners have the same nouns or the same verbs if they can, then one in common, then none.
    """
    owners, random = _numbered(videos), np.random.default_rng(0)
    words = KeyWords(owners, tags)
    whole = {kind: _numbered(map(bytes, rows)) for kind, rows in words.of_kind.items()}
    # "Laughs at a phone" is no other action than "laughs in a hall". Only an object makes it one.
    may_keep = {NOUN: np.ones(len(tags), bool), VERB: np.array(list(map(_has_object, tags)))}
    partners = np.full((ROUNDS, len(videos)), -1, np.intp)
    for number, partner in enumerate(partners):
        kinds = (NOUN, VERB) if number % 2 else (VERB, NOUN)
        for is_whole in (True, False):
            for kept, replaced in (kinds, kinds[::-1]) * _TRIES:
                one = np.where(may_keep[kept], words.draw(kept, random), -1)
                groups = np.where(is_whole & (one >= 0), whole[kept], one)
                _pair(partner, groups, words.differ_in(replaced), random)
        for _ in range(2 * _TRIES):
            _pair(partner, np.zeros_like(owners), words.differ_in(NOUN, VERB), random)
    return partners.T.copy()


def random_negatives(videos: Sequence[str]) -> Numbers:
    """The control for `mine_negatives`: a partner is any label of another video."""
    owners, random = _numbered(videos), np.random.default_rng(0)
    partners = np.full((ROUNDS, len(videos)), -1, np.intp)
    for partner in partners:
        for _ in range(_TRIES):
            _pair(partner, np.zeros_like(owners), lambda a, b: owners[a] != owners[b], random)
    return partners.T.copy()


def negatives_in_time(
    videos: Sequence[str], texts: Sequence[str], spans: Sequence[Span]
) -> Numbers:
    """As `mine_negatives`, but a partner is of the same video, and is not true at the same time.

    That is safe only where everything that happens is labelled, as with timed actions.
    """
    owners, random = _numbered(videos), np.random.default_rng(0)
    sentences, (starts, ends) = _numbered(zip(videos, texts, strict=True)), np.array(spans).T
    # A sentence that is labelled twice is taken to hold from its first start to its last end.
    earliest, latest = np.full((2, len(videos)), [[np.inf], [-np.inf]])
    np.minimum.at(earliest, sentences, starts)
    np.maximum.at(latest, sentences, ends)

    def apart(labels: Numbers, others: Numbers) -> Flags:
        whose = sentences[others]
        return np.asarray((earliest[whose] >= ends[labels]) | (latest[whose] <= starts[labels]))

    partners = np.full((ROUNDS, len(videos)), -1, np.intp)
    for partner in partners:
        for _ in range(_TRIES):
            _pair(partner, owners, lambda a, b: apart(a, b) & apart(b, a), random)
    return partners.T.copy()


class KeyWords:
    """The labels' noun and verb lemmas, and which of them each video may show.

    A video may show the words of its labels, and those that often go with them: its labels seldom
    name all that happens, and "shut" is no different from "close". No thesaurus is needed for
    that, since labels of one video paraphrase each other.
    """

    def __init__(self, owners: Numbers, tags: Sequence[Tagged]) -> None:
        own = [{(k, lemma) for k in (NOUN, VERB) for lemma in t.lemmas_of(k)} for t in tags]
        counts = Counter(word for words in own for word in sorted(words))
        # A subject such as "person" is in most labels, and tells none from another.
        known = [w for w, n in counts.most_common() if 3 * n <= 2 * len(own)]
        ids = {word: number for number, word in enumerate(known)}
        listed = [sorted(ids[word] for word in words if word in ids) for words in own]
        self.of_kind = {kind: np.full((len(own), _COMPARED), -1) for kind in (NOUN, VERB)}
        """[labels, _COMPARED] words' numbers, padded with -1."""
        for kind, rows in self.of_kind.items():
            for row, numbers in zip(rows, listed, strict=True):
                first = [number for number in numbers if known[number][0] == kind][:_COMPARED]
                row[: len(first)] = first
        cells = {
            (v, word) for v, words in zip(owners.tolist(), listed, strict=True) for word in words
        }
        named = sparse.csr_array(
            (np.ones(len(cells)), np.array(list(cells), np.intp).reshape(-1, 2).T),
            (owners.max() + 1, len(known) + 1),
        )
        self._owners, self._shown = owners, (named + named @ _implications(named)).tocsr()
        self._shown.sort_indices()

    def draw(self, kind: int, random: np.random.Generator) -> Numbers:
        """One word of that kind for each label, or -1."""
        rows = self.of_kind[kind]
        return np.asarray(
            rows[np.arange(len(rows)), random.integers(np.maximum((rows >= 0).sum(1), 1))]
        )

    def differ_in(self, *kinds: int) -> Suits:
        """Whether each label has words of these kinds, and the other's video shows none of them."""

        def absent(labels: Numbers, others: Numbers) -> Flags:
            words = np.hstack([self.of_kind[kind][labels] for kind in kinds])
            rows, columns = np.nonzero(words >= 0)
            clear = np.asarray((words >= 0).any(axis=1))
            if len(rows):
                clear[rows[self._shown[self._owners[others[rows]], words[rows, columns]] > 0]] = (
                    False
                )
            return clear

        return lambda firsts, seconds: absent(firsts, seconds) & absent(seconds, firsts)


def _has_object(tagged: Tagged) -> bool:
    """Whether a noun follows a verb with no preposition between them."""
    after_verb = False
    for kind, lemma in zip(tagged.kinds, tagged.lemmas, strict=True):
        if kind == NOUN and after_verb:
            return True
        after_verb = kind == VERB or (after_verb and lemma not in _PREPOSITIONS)
    return False


def _implications(named: sparse.csr_array) -> sparse.csr_array:
    """[words, words]: 1 where videos with the first word have the second unusually often."""
    together, videos = (named.T @ named).tocoo(), named.sum(axis=0)
    chance, usual = together.data / videos[together.row], videos[together.col] / named.shape[0]
    often = (together.data >= _LEAST_VIDEOS) & (chance >= np.maximum(_LIFT * usual, _LEAST_CHANCE))
    places = together.row[often], together.col[often]
    return sparse.csr_array((np.ones(often.sum()), places), together.shape)


def _pair(partner: Numbers, groups: Numbers, suits: Suits, random: np.random.Generator) -> None:
    """Tries each unpaired label with another of its group. A label of group -1 sits out."""
    free = random.permutation(np.flatnonzero((partner < 0) & (groups >= 0)))
    free = free[np.argsort(groups[free], kind="stable")]
    places = np.arange(len(free)) - np.searchsorted(groups[free], groups[free])
    leads = np.flatnonzero((places[:-1] % 2 == 0) & (places[1:] > 0))
    if not len(leads):
        return
    firsts, seconds = free[leads], free[leads + 1]
    suited = suits(firsts, seconds)
    partner[firsts[suited]], partner[seconds[suited]] = seconds[suited], firsts[suited]


def _numbered(items: Iterable[Hashable]) -> Numbers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(item, len(numbers)) for item in items], np.intp)
