"""Nouns, verbs and syntax, from spaCy where its English model is installed and HanTa otherwise."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import astuple, dataclass
from functools import cache
from importlib import metadata, util
from typing import Any, Protocol

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import cache_home
from vidwhen.core.progress import Progress, silent
from vidwhen.text.words import split_words

OTHER, NOUN, VERB = 0, 1, 2
RELATIONS = 64
"""More than spaCy's English parser has. Relation 0 means that a word has no head."""

_SPACY_MODEL = "en_core_web_sm"
_MAX_WORDS, _MAX_LETTERS = 200, 40  # HanTa's search grows faster than either


@dataclass(frozen=True)
class Tagged:
    """One entry for each word."""

    kinds: list[int]
    lemmas: list[str]
    heads: list[int]
    relations: list[int]

    def lemmas_of(self, *kinds: int) -> list[str]:
        return [lemma for lemma, kind in zip(self.lemmas, self.kinds, strict=True) if kind in kinds]


class Tagger(Protocol):
    """Finds each word's part of speech, and perhaps the sentence's parse."""

    name: str
    parses: bool

    def tag(self, sentences: Sequence[list[str]]) -> Iterator[Tagged]: ...


class SpacyTagger:
    """Tags and parses with spaCy's English model."""

    parses = True

    def __init__(self) -> None:
        self.name = f"spaCy {_SPACY_MODEL} {metadata.version(_SPACY_MODEL)}"

    def tag(self, sentences: Sequence[list[str]]) -> Iterator[Tagged]:
        from spacy.tokens import Doc

        nlp, kinds = _load_spacy(), {"NOUN": NOUN, "PROPN": NOUN, "VERB": VERB}
        relations = {name: n for n, name in enumerate(sorted(nlp.get_pipe("parser").labels), 1)}
        for doc in nlp.pipe(Doc(nlp.vocab, words) for words in sentences):
            yield Tagged(
                [kinds.get(token.pos_, OTHER) for token in doc],
                [token.lemma_.lower() for token in doc],
                [token.head.i for token in doc],
                [0 if token.head == token else relations.get(token.dep_, 0) for token in doc],
            )


class HantaTagger:
    """A hidden Markov tagger whose English model comes with its package. It does not parse."""

    parses = False

    def __init__(self) -> None:
        self.name = f"HanTa {metadata.version('HanTa')}"

    def tag(self, sentences: Sequence[list[str]]) -> Iterator[Tagged]:
        # The British National Corpus's tags. Forms of "be", "do" and "have" have their own.
        kinds = {"NN": NOUN, "NP": NOUN, "VV": VERB}
        for words in sentences:
            rows = _load_hanta().tag_sent([word[:_MAX_LETTERS] for word in words]) if words else []
            yield Tagged(
                [kinds.get(tag[:2], OTHER) for _, _, tag in rows],
                [lemma.lower() for _, lemma, _ in rows],
                list(range(len(rows))),
                [0] * len(rows),
            )


@cache
def _load_spacy() -> Any:
    import spacy

    return spacy.load(_SPACY_MODEL, exclude=["ner"])


@cache
def _load_hanta() -> Any:
    from HanTa import HanoverTagger

    # By its full path, or HanTa would first try a pickle of that name in the working folder.
    model = metadata.distribution("HanTa").locate_file("HanTa/morphmodel_en.pgz")
    return HanoverTagger.HanoverTagger(str(model))


def find_tagger() -> Tagger | None:
    if util.find_spec("spacy") and util.find_spec(_SPACY_MODEL):
        return SpacyTagger()
    return HantaTagger() if util.find_spec("HanTa") else None


def require_tagger() -> Tagger:
    if (tagger := find_tagger()) is None:
        raise VidwhenError("Finding nouns and verbs needs a tagger. Install the `train` extra.")
    return tagger


def tag_sentences(
    sentences: Iterable[str], tagger: Tagger, progress: Progress = silent
) -> dict[str, Tagged]:
    """Tags are kept on disk. If that store cannot be used, they are made again."""
    wanted, tags = list(dict.fromkeys(sentences)), {}
    with suppress(sqlite3.Error, OSError, ValueError, TypeError), closing(_open_store()) as store:
        for sentence in wanted:
            query = "SELECT tags FROM tags WHERE tagger = ? AND sentence = ?"
            if row := store.execute(query, (tagger.name, sentence)).fetchone():
                tags[sentence] = Tagged(*json.loads(row[0]))
    if missing := [sentence for sentence in wanted if sentence not in tags]:
        words = [split_words(sentence)[:_MAX_WORDS] for sentence in missing]
        with progress("Tagging words", len(missing)) as advance:
            for sentence, tagged in zip(missing, tagger.tag(words), strict=True):
                tags[sentence] = tagged
                advance(1)
        rows = (
            (tagger.name, sentence, json.dumps(astuple(tags[sentence]))) for sentence in missing
        )
        with suppress(sqlite3.Error, OSError), closing(_open_store()) as store, store:
            store.executemany("INSERT OR REPLACE INTO tags VALUES (?, ?, ?)", rows)
    return tags


def _open_store() -> sqlite3.Connection:
    cache_home().mkdir(parents=True, exist_ok=True)
    store = sqlite3.connect(cache_home() / "tags-v1.sqlite")
    store.execute(
        "CREATE TABLE IF NOT EXISTS tags (tagger, sentence, tags, PRIMARY KEY (tagger, sentence))"
    )
    return store


def only(kind: int, sentence: str, tagged: Tagged) -> str:
    """The sentence's nouns or verbs, in their own order and spelling."""
    pairs = zip(split_words(sentence), tagged.kinds, strict=False)
    return " ".join(word for word, own in pairs if own == kind)
