"""Finding damage in a library, and saving people's work from a damaged one."""

import itertools
import json
import sqlite3
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from vidwhen.core.errors import warn, write_error
from vidwhen.core.progress import Progress
from vidwhen.core.video import VideoInfo
from vidwhen.library.db import database, given_starts, label_log, shards
from vidwhen.library.db.codes import code
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.labels import MAX_LABELS
from vidwhen.library.db.migrations import given_in_format_7
from vidwhen.library.db.schema import DATABASE
from vidwhen.library.db.store import LibraryDamaged, LibraryError, Store, sole_writer
from vidwhen.tracking.chunk import TrackedChunk

_FIRST_WITH_STARTS = 8
_ROUNDED_CODES = 0.1  # a code was made from its vector before that was rounded


def check(store: Store, progress: Progress) -> None:
    """Reads all of it, and raises `LibraryDamaged` at the first fault."""
    try:
        with closing(_faults(store, progress)) as faults:
            fault = next(faults, None)
    except (ValueError, TypeError, KeyError, sqlite3.DatabaseError):
        fault = "a record cannot be read"
    if fault:
        raise LibraryDamaged(store.folder, fault)


def _faults(store: Store, progress: Progress) -> Generator[str, None, None]:
    if (verdict := store.value("PRAGMA integrity_check(1)")) != "ok":
        yield verdict.splitlines()[-1]
    if table := store.value("PRAGMA foreign_key_check"):
        yield f"a row of {table} has lost its owner"
    if not store.read_only:  # this statement counts as writing
        for index in ("words", "screen_pairs"):
            store.rows(f"INSERT INTO {index} ({index}) VALUES ('integrity-check')")
    for (info,) in store.rows("SELECT info FROM recordings"):
        VideoInfo.from_json(json.loads(info))
    for (part,) in store.rows("SELECT part FROM tracked"):
        for (content,) in store.rows("SELECT content FROM tracked WHERE part = ?", part):
            TrackedChunk.from_bytes(content)
    parts, embeddings = store.rows("SELECT id FROM parts"), Embeddings(store)
    with progress("Checking the library", len(parts) or 1) as advance:
        for (part,) in parts:
            with store.reading():
                query = "SELECT encoding, number, count, codes FROM parts WHERE id = ?"
                for encoding, number, count, codes in store.rows(query, part):
                    (chunk,) = embeddings.chunks(encoding, range(number, number + 1)).values()
                    if not _agree(chunk.features.vectors, count, codes):
                        yield "some embeddings are missing or altered"
            advance(1)
    for (number,) in store.rows("SELECT DISTINCT number FROM shards"):
        with store.reading() as db:
            if not shards.is_right(db, number):
                yield "its vector index is altered"


def _agree(vectors: Any, count: int, codes: bytes) -> bool:
    if len(vectors) != count or not np.isfinite(vectors).all():
        return False
    if not count:
        return True
    differing = code(vectors) != np.frombuffer(codes, np.uint8).reshape(count, -1)
    return bool(differing.mean(axis=1).max() <= _ROUNDED_CODES)


def rescue(folder: Path, progress: Progress) -> dict[str, Any]:
    """Sets a damaged database aside, and begins an empty one with what people put in it."""
    with suppress(LibraryDamaged), closing(Store(folder, progress=progress)) as store:
        check(store, progress)
        raise LibraryError(f"{folder}: is not damaged, so nothing was changed.")
    names = (folder / f"damaged-{number}.sqlite" for number in itertools.count(1))
    with sole_writer(folder, progress):
        rows, whole = _readable_labels(folder)
        if not (whole or (folder / label_log.NAME).exists()):
            warn(f"{folder}: not all of the table of labels could be read, so some may be lost.")
        try:
            labels = label_log.replay(folder, rows)
            label_log.write_all(folder, labels)
            copied = {row[0] for row in given_starts.replay(folder)}
            if starts := [row for row in _readable_starts(folder) if row[0] not in copied]:
                given_starts.append(folder, starts)
            kept = next(name for name in names if not name.exists())
            for ending in ("", *database.COMPANIONS):
                with suppress(FileNotFoundError):
                    (folder / f"{DATABASE}{ending}").rename(f"{kept}{ending}")
        except OSError as error:
            raise write_error(folder, error) from error
    Store(folder, create=True).close()
    return {"labels": len(labels), "starts": len(copied) + len(starts), "damaged": str(kept)}


def _readable_starts(folder: Path) -> list[given_starts.Row]:
    """A library of an earlier release has no second copy of them."""
    rows = list[Any]()
    if not (folder / DATABASE).stat().st_size:
        return rows
    with suppress(sqlite3.DatabaseError), closing(database.connect_read_only(folder)) as db:
        db.execute("PRAGMA writable_schema = ON")
        if db.execute("PRAGMA user_version").fetchone()[0] >= _FIRST_WITH_STARTS:
            rows += db.execute(given_starts.SELECT)
        else:
            for digest, seconds in db.execute("SELECT digest, recorded FROM recordings"):
                rows.append((digest, given_in_format_7(seconds), "given"))
    return list(filter(given_starts.is_start, rows))


def _readable_labels(folder: Path) -> tuple[list[label_log.Row], bool]:
    """And whether that is all of them."""
    rows, query = [], f"SELECT {label_log.COLUMNS} FROM labels"
    if not (folder / DATABASE).stat().st_size:  # SQLite would delete its journal
        return [], False
    with suppress(sqlite3.DatabaseError), closing(database.connect_read_only(folder)) as db:
        db.execute("PRAGMA writable_schema = ON")  # which lets it read a file that was cut short
        db.execute(f"{query} LIMIT 0")
        with suppress(sqlite3.DatabaseError):
            if all(map(label_log.is_label, every := db.execute(query).fetchall())):
                return every, True
        last = 2 * MAX_LABELS
        with suppress(sqlite3.DatabaseError, TypeError):
            given = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'labels'")
            last = min(given.fetchone()[0], 100 * MAX_LABELS)
        for number in range(last + 1):  # one at a time, to get round a bad page
            with suppress(sqlite3.DatabaseError):
                rows += db.execute(f"{query} WHERE id = ?", [number]).fetchall()
    return list(filter(label_log.is_label, rows)), False
