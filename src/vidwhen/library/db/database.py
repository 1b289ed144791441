"""The library's SQLite file: making it, and connecting to it on any kind of disk."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from vidwhen.core.unfinished import unfinished
from vidwhen.library.db import given_starts, label_log
from vidwhen.library.db.schema import DATABASE, STATEMENTS

OLDEST_SQLITE = (3, 27)  # for the text index's way of ignoring accents
COMPANIONS = ("-wal", "-shm", "-journal")
"""The endings of the files that SQLite keeps beside a database."""

_PAGE_BYTES = 8192  # five frames to a page, with little left over
_BUSY_SECONDS = 60.0


def connect(target: Path | str, *, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(
        target, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=uri
    )


def create(folder: Path) -> None:
    """It appears whole, so an empty file is always damage. What outlived one comes back."""
    with unfinished(folder) as aside:
        aside.mkdir()
        with closing(connect(aside / DATABASE)) as db:
            db.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
            db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            with db:
                db.execute("BEGIN")
                for statement in STATEMENTS:
                    db.execute(statement)
                insert = f"INSERT INTO labels ({label_log.COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
                db.executemany(insert, label_log.replay(folder))
                db.executemany(given_starts.INSERT, given_starts.replay(folder))
            db.execute("PRAGMA journal_mode = WAL")
        for ending in COMPANIONS:  # a deleted database's would be applied to this one
            (folder / f"{DATABASE}{ending}").unlink(missing_ok=True)
        (aside / DATABASE).replace(folder / DATABASE)


def back_up(db: sqlite3.Connection, target: Path) -> None:
    with unfinished(target.parent) as aside:
        aside.mkdir()
        with closing(connect(aside / DATABASE)) as copy:
            db.backup(copy)
        (aside / DATABASE).replace(target)


def stamp(folder: Path) -> list[tuple[int, int, int]]:
    """Changes whenever anyone writes to the database."""
    stamps = []
    for ending in ("", COMPANIONS[0]):
        with suppress(OSError):
            status = os.stat(folder / f"{DATABASE}{ending}")
            stamps.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return stamps


def is_writable(folder: Path) -> bool:
    return all(os.access(path, os.W_OK) for path in (folder, folder / DATABASE))


def connect_read_only(folder: Path) -> sqlite3.Connection:
    """Writes nothing, not even the scratch file through which connections share a journal.

    Without that file it takes no locks and sees no changes, so the caller watches `stamp`.
    """
    # SQLite takes no host in a URI, so a network path's server goes in the path.
    address = (folder.absolute() / DATABASE).as_uri().removeprefix("file://")
    uri = f"file://{'' if address.startswith('/') else '//'}{address}?mode=ro"
    journal, shared = (folder / f"{DATABASE}{ending}" for ending in COMPANIONS[:2])
    if not journal.exists():
        return connect(f"{uri}&immutable=1", uri=True)
    if shared.exists():  # a writer is at work, or was killed
        db = connect(f"{uri}&readonly_shm=1", uri=True)
        with suppress(sqlite3.DatabaseError):
            db.execute("PRAGMA schema_version")
            return db
        db.close()
    # Without locks and alone, SQLite keeps the journal's index in memory.
    db = connect(f"{uri}&vfs={'win32' if os.name == 'nt' else 'unix'}-none", uri=True)
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    return db


def private_copy(db: sqlite3.Connection) -> sqlite3.Connection:
    """In a temporary file, which SQLite deletes. The original is closed."""
    with closing(db):
        db.backup(copy := connect(""))
    return copy
