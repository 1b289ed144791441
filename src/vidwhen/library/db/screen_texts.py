"""Storing and searching the text that is on screen in a library's recordings.

OCR loses spaces and misreads letters. So the full-text index holds no words, but each pair of
neighbouring letters, in which any run of letters can be looked up as a phrase.
"""

import json
from collections import defaultdict
from collections.abc import Iterable

from vidwhen.core.boxes import Box
from vidwhen.core.region import Region
from vidwhen.core.spans import Moment
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.screen_text.matching import FIXTURE_SCORE, ScreenIndex, ScreenPhrase
from vidwhen.screen_text.reading import VERSION
from vidwhen.screen_text.sighting import ScreenText
from vidwhen.screen_text.spelling import letter_pairs

_MOST_TEXTS = 150  # for each look-up, which bounds the time that a common word takes
_MOST_FIXTURES = 3  # a channel's logo is in every one of its videos
_MOST_MEANWHILE = 20
_COLUMNS = "id, digest, start, end, lines, is_fixture"


def is_read(store: Store, digest: str | None) -> bool:
    query = "SELECT 1 FROM screen_readings WHERE digest = ? AND version = ?"
    return bool(store.value(query, digest, VERSION))


def set_screen_texts(store: Store, digest: str, texts: Iterable[ScreenText]) -> None:
    with store.writing() as db:
        db.execute("DELETE FROM screen_texts WHERE digest = ?", [digest])
        for text in texts:
            lines = json.dumps([[line, *box] for line, box in text.lines], ensure_ascii=False)
            number = db.execute(
                "INSERT INTO screen_texts (digest, start, end, lines, is_fixture) "
                "VALUES (?, ?, ?, ?, ?)",
                (digest, text.start, text.end, lines, text.is_fixture),
            ).lastrowid
            pairs = letter_pairs(text.text)
            db.execute("INSERT INTO screen_pairs (rowid, text) VALUES (?, ?)", (number, pairs))
        query = "INSERT OR REPLACE INTO screen_readings (digest, version) VALUES (?, ?)"
        db.execute(query, (digest, VERSION))


def written_moments(
    store: Store, sentence: str, scope: Scope, every: bool, region: Region | None
) -> list[Moment]:
    """Best first. Each one's `video` is a digest. With `every`, no match is left off."""
    if not store.value("SELECT 1 FROM screen_texts LIMIT 1"):
        return []
    phrase, moments, fixtures = ScreenPhrase(sentence), list[Moment](), 0
    for digest, texts in sorted(_candidates(store, phrase, scope, every).items()):
        whole = {(text.start, text.end) for text in texts if text.is_fixture}
        for moment in phrase.moments(digest, ScreenIndex(texts, region)):
            is_fixture = moment.score <= FIXTURE_SCORE and (moment.start, moment.end) in whole
            fixtures += is_fixture
            if every or not is_fixture or fixtures <= _MOST_FIXTURES:
                moments.append(moment)
    return sorted(moments, key=lambda moment: -moment.score)


def _candidates(
    store: Store, phrase: ScreenPhrase, scope: Scope, every: bool
) -> dict[str, list[ScreenText]]:
    """The texts that may match, with those that are on screen at the same time."""
    digests = None if scope.is_whole else scope.digests(store)
    condition, values = (f"AND digest IN ({digests[0]})", digests[1]) if digests else ("", [])
    with store.reading():
        rows = {
            row
            for lookup in dict.fromkeys(map(_as_query, phrase.lookups()))
            for row in store.rows(
                f"SELECT {_COLUMNS} FROM screen_pairs JOIN screen_texts ON id = screen_pairs.rowid "
                f"WHERE screen_pairs MATCH ? {condition} ORDER BY is_fixture, rank LIMIT ?",
                *(lookup, *values, -1 if every else _MOST_TEXTS),
            )
        }
        for _, digest, start, end, _, is_fixture in list(rows):
            if not is_fixture:
                rows.update(
                    store.rows(
                        f"SELECT {_COLUMNS} FROM screen_texts WHERE digest = ? AND start < ? "
                        f"AND end > ? AND NOT is_fixture LIMIT {_MOST_MEANWHILE}",
                        *(digest, end, start),
                    )
                )
    by_digest = defaultdict[str, list[ScreenText]](list)
    for _, digest, start, end, lines, is_fixture in sorted(rows):
        read = tuple((line, Box(*box)) for line, *box in json.loads(lines))
        by_digest[digest].append(ScreenText(start, end, read, bool(is_fixture)))
    return by_digest


def _as_query(conditions: list[list[str]]) -> str:
    """The strings hold only letters and digits, so none can be read as syntax."""

    def phrase(letters: str) -> str:
        pairs = " ".join(letters[place : place + 2] for place in range(len(letters) - 1))
        return f'"{pairs}"' if pairs else f'"{letters}"*'

    return " AND ".join(f"({' OR '.join(map(phrase, choices))})" for choices in conditions)
