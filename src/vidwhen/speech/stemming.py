"""Words as SQLite splits and stems them, so that `find` and a library's text index agree."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

from vidwhen.speech.normalizing import normalized

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"


def stems(texts: Sequence[str], tokenizer: str = TOKENIZER) -> list[list[str]]:
    words: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as memory:
        memory.execute(f'CREATE VIRTUAL TABLE t USING fts5(text, tokenize="{tokenizer}")')
        memory.execute("CREATE VIRTUAL TABLE v USING fts5vocab(t, instance)")
        rows = enumerate(map(normalized, texts))
        memory.executemany("INSERT INTO t(rowid, text) VALUES (?, ?)", rows)
        for number, stem in memory.execute("SELECT doc, term FROM v ORDER BY doc, offset"):
            words[number].append(stem)
    return words


def unstemmed(texts: Sequence[str]) -> list[list[str]]:
    return stems(texts, TOKENIZER.removeprefix("porter "))
