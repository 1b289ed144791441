"""Bringing a library of an earlier format up to today's, a step for each version.

A step is written against the format of its day, so it imports nothing that may change, and is
never edited once it is released. The exceptions are how words are spelled for the text indexes, and
how a start is chosen: both must be as they are today.
"""

import json
import os
import sqlite3
from collections.abc import Callable
from datetime import UTC, datetime, time
from pathlib import Path

from vidwhen.media.time_of_day import Stamps, choose_start
from vidwhen.screen_text.spelling import letter_pairs
from vidwhen.speech.normalizing import normalized


def _record_streams_and_specs(db: sqlite3.Connection) -> None:
    """1 to 2. SQLite cannot alter a UNIQUE constraint, so `encodings` is made again."""
    settings = dict(db.execute("SELECT name, value FROM settings"))
    rows = db.execute("SELECT id, digest, quality, complete FROM encodings").fetchall()
    last_id = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'encodings'").fetchone()
    db.execute("DROP VIEW searched")
    db.execute("DROP TABLE encodings")
    db.execute(
        """CREATE TABLE encodings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        digest TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
        stream TEXT NOT NULL,
        quality TEXT NOT NULL,
        spec TEXT NOT NULL,
        complete INTEGER NOT NULL DEFAULT 0,
        UNIQUE (digest, stream, spec)
        )"""
    )
    db.execute("INSERT INTO sqlite_sequence (name, seq) VALUES ('encodings', ?)", last_id or [0])
    # A spec with only a quality's name is read as that quality in release 0.1.
    made_by = {"name": settings.get("encoder", ""), "encoder_id": settings.get("encoder_id")}
    db.executemany(
        "INSERT INTO encodings (id, digest, stream, quality, spec, complete) "
        "VALUES (?, ?, 'picture', ?, ?, ?)",
        (
            (number, digest, quality, json.dumps(made_by | {"quality": quality}), complete)
            for number, digest, quality, complete in rows
        ),
    )
    db.execute(
        """CREATE VIEW searched AS SELECT * FROM encodings e WHERE complete OR NOT EXISTS
        (SELECT 1 FROM encodings other WHERE other.digest = e.digest
         AND other.stream = e.stream AND other.complete)"""
    )


def _note_outdated_subtitles(db: sqlite3.Connection) -> None:
    """2 to 3. Subtitles are read better, but the media may be away, so that is only noted."""
    db.execute(
        """CREATE TABLE outdated_subtitles (
        path BLOB PRIMARY KEY REFERENCES files ON DELETE CASCADE
        ) WITHOUT ROWID"""
    )
    db.execute(
        "INSERT INTO outdated_subtitles (path) SELECT path FROM files "
        "WHERE sidecars != '' OR digest IN (SELECT digest FROM lines WHERE kind = 'inside')"
    )


def _note_more_of_files(db: sqlite3.Connection) -> None:
    """3 to 4. The next `index` fills them in."""
    db.execute("ALTER TABLE files ADD COLUMN changed INTEGER")
    db.execute("ALTER TABLE files ADD COLUMN sample TEXT")


def _add_shards(db: sqlite3.Connection) -> None:
    """4 to 5. They are stored afterwards, and a library answers the same without them."""
    db.execute(
        """CREATE TABLE shards (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        number INTEGER NOT NULL,
        stream TEXT NOT NULL,
        chunks BLOB NOT NULL,
        codes BLOB NOT NULL,
        UNIQUE (number, stream)
        )"""
    )
    db.execute(
        """CREATE TRIGGER forget_shard AFTER DELETE ON parts BEGIN
        DELETE FROM shards WHERE number = old.id / 1024; END"""
    )


def _add_passages(db: sqlite3.Connection) -> None:
    """5 to 6. The next `index` embeds them, from the lines that are stored."""
    for statement in (
        """CREATE TABLE passages (
            frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
            encoding INTEGER NOT NULL,
            end REAL NOT NULL,
            text TEXT NOT NULL
        )""",
        """CREATE TABLE unembedded (
            digest TEXT PRIMARY KEY REFERENCES recordings ON DELETE CASCADE
        ) WITHOUT ROWID""",
        """CREATE TRIGGER note_new_line AFTER INSERT ON lines BEGIN
            INSERT OR IGNORE INTO unembedded (digest) VALUES (new.digest); END""",
        """CREATE TRIGGER note_lost_line AFTER DELETE ON lines BEGIN
            INSERT OR IGNORE INTO unembedded (digest)
            SELECT digest FROM recordings WHERE digest = old.digest; END""",
    ):
        db.execute(statement)


def _add_word_times_and_screen_text(db: sqlite3.Connection) -> None:
    """6 to 7."""
    for statement in (
        """CREATE TABLE word_times (
            line INTEGER PRIMARY KEY REFERENCES lines ON DELETE CASCADE,
            times TEXT NOT NULL
        )""",
        """CREATE TABLE screen_readings (
            digest TEXT PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
            version INTEGER NOT NULL
        ) WITHOUT ROWID""",
        """CREATE TABLE screen_texts (
            id INTEGER PRIMARY KEY,
            digest TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
            start REAL NOT NULL,
            end REAL NOT NULL,
            lines TEXT NOT NULL,
            is_fixture INTEGER NOT NULL
        )""",
        "CREATE INDEX screen_texts_by_time ON screen_texts (digest, start)",
        "CREATE VIRTUAL TABLE screen_pairs USING fts5(text, tokenize=ascii)",
        """CREATE TRIGGER forget_pairs AFTER DELETE ON screen_texts BEGIN
            DELETE FROM screen_pairs WHERE rowid = old.id; END""",
    ):
        db.execute(statement)


def _renew_times_and_words(db: sqlite3.Connection) -> None:
    """7 to 8."""
    _keep_times_as_they_were_shown(db)
    db.execute("ALTER TABLE lines ADD COLUMN speaker TEXT")
    db.execute("ALTER TABLE lines ADD COLUMN track TEXT NOT NULL DEFAULT ''")
    db.execute(
        """CREATE TABLE tracked (
        part INTEGER PRIMARY KEY REFERENCES parts ON DELETE CASCADE,
        content BLOB NOT NULL
        )"""
    )
    for number, text in db.execute("SELECT id, text FROM lines"):
        db.execute("UPDATE words SET text = ? WHERE rowid = ?", (normalized(text), number))
    for number, lines in db.execute("SELECT id, lines FROM screen_texts"):
        pairs = letter_pairs(" ".join(line[0] for line in json.loads(lines)))
        db.execute("UPDATE screen_pairs SET text = ? WHERE rowid = ?", (pairs, number))
    # Release 0.1 heard one sound track only, and timed no words.
    db.execute(
        "UPDATE recordings SET transcriber = 'outdated ' || transcriber WHERE digest IN (SELECT "
        "digest FROM lines LEFT JOIN word_times ON line = id WHERE kind = 'heard' "
        "GROUP BY digest HAVING count(line) = 0)"
    )


def _keep_times_as_they_were_shown(db: sqlite3.Connection) -> None:
    """The media may be away, so until the next `index` the old time stands for its stamp.

    That was in seconds since 1970, with a day as its local midnight.
    """
    rows = db.execute("SELECT digest, info, duration, recorded, transcriber FROM recordings")
    recordings = rows.fetchall()
    for statement in (
        "DROP TABLE recordings",
        """CREATE TABLE recordings (
            digest TEXT PRIMARY KEY,
            info TEXT NOT NULL,
            duration REAL NOT NULL,
            stamps TEXT NOT NULL,
            transcriber TEXT
        )""",
        "ALTER TABLE files ADD COLUMN start TEXT",
        "ALTER TABLE files ADD COLUMN start_source TEXT",
        """CREATE TABLE given_starts (
            digest TEXT PRIMARY KEY,
            start TEXT NOT NULL,
            source TEXT NOT NULL
        ) WITHOUT ROWID""",
        "CREATE TABLE left_out (path BLOB PRIMARY KEY, root BLOB NOT NULL) WITHOUT ROWID",
        "CREATE TABLE unreadable (path BLOB PRIMARY KEY, error BLOB NOT NULL) WITHOUT ROWID",
        "DROP TABLE outdated_subtitles",
        """CREATE TABLE outdated_files (
            path BLOB PRIMARY KEY REFERENCES files ON DELETE CASCADE
        ) WITHOUT ROWID""",
        "INSERT INTO outdated_files (path) SELECT path FROM files",
    ):
        db.execute(statement)
    for digest, info, duration, recorded, transcriber in recordings:
        written = None
        if given := given_in_format_7(recorded):
            db.execute("INSERT INTO given_starts VALUES (?, ?, 'given')", (digest, given))
        elif recorded is not None:
            local = datetime.fromtimestamp(recorded)
            written = local.date().isoformat() if local.time() == time.min else _in_utc(recorded)
        stamps = json.dumps({"device": None, "written": written, "seconds": duration})
        row = (digest, info, duration, stamps, transcriber)
        db.execute("INSERT INTO recordings VALUES (?, ?, ?, ?, ?)", row)
        for (path,) in db.execute("SELECT path FROM files WHERE digest = ?", [digest]).fetchall():
            where = Path(os.fsdecode(path))
            # The old time may have come from the name, so a start that the path gives comes first.
            start = choose_start(where, Stamps(None, None, duration))
            if not (start and (start.has_time or _is_some_midnight(recorded))):
                start = choose_start(where, Stamps.from_json(stamps))
            if start:
                query = "UPDATE files SET start = ?, start_source = ? WHERE path = ?"
                db.execute(query, (start.text, start.source, path))


def given_in_format_7(seconds: object) -> str | None:
    """A start that a user gave was marked by being a tenth of a millisecond late."""
    if isinstance(seconds, float) and 0 < seconds < 1e11 and round(seconds * 1e6) % 1000 == 100:
        return _in_utc(seconds)
    return None


def _in_utc(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"


def _is_some_midnight(seconds: float | None) -> bool:
    """In some zone, since this machine's may have changed."""
    return seconds is not None and seconds % 900 == 0


STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {
    1: _record_streams_and_specs,
    2: _note_outdated_subtitles,
    3: _note_more_of_files,
    4: _add_shards,
    5: _add_passages,
    6: _add_word_times_and_screen_text,
    7: _renew_times_and_words,
}
"""By the version that each starts from."""


def migrate(db: sqlite3.Connection) -> None:
    """All the steps are one transaction, so a kill leaves the library as it was."""
    db.execute("PRAGMA foreign_keys = OFF")  # or dropping a table would empty those that cite it
    try:
        db.execute("BEGIN IMMEDIATE")
        with db:
            # Read again here, since another process may have got there first.
            while (version := db.execute("PRAGMA user_version").fetchone()[0]) in STEPS:
                STEPS[version](db)
                db.execute(f"PRAGMA user_version = {version + 1}")
    finally:
        db.execute("PRAGMA foreign_keys = ON")
