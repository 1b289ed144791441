"""The library's one file: opening it, transactions, and what its faults mean."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, write_error
from vidwhen.core.progress import Progress, silent
from vidwhen.library.db.migrations import STEPS, migrate
from vidwhen.library.db.schema import APPLICATION, DATABASE, FORMAT, STATEMENTS

_PAGE_BYTES = 8192  # five frames to a page, with little left over
_BUSY_SECONDS = 60.0


class LibraryError(VidwhenError):
    """A fault of the library itself, which stops the job. One bad recording does not."""


class Store:
    """One connection, which threads take turns at. Other processes read while this one writes."""

    def __init__(self, folder: Path, *, create: bool = False, progress: Progress = silent) -> None:
        self._progress = progress
        self.folder, self._lock = folder, threading.RLock()
        if folder.exists() and not folder.is_dir():
            raise LibraryError(f"{folder}: is a file, and a library is a folder. Name another.")
        # An empty folder is what a kill leaves, just as the first `index` begins.
        if not (
            create or (folder / DATABASE).exists() or (folder.is_dir() and not os.listdir(folder))
        ):
            raise LibraryError(f"{folder}: holds no library. Make one with `vidwhen index FOLDER`.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise write_error(folder, error) from error
        with self._explained():
            try:
                self._open("NORMAL")
            except sqlite3.OperationalError as error:
                if "SHM" not in error.sqlite_errorname:
                    raise
                # Sharing needs a small scratch file, for which a full disk has no room.
                self._connection.close()
                self._open("EXCLUSIVE")

    def _open(self, locking: str) -> None:
        self._connection = connection = sqlite3.connect(
            self.folder / DATABASE, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute(f"PRAGMA locking_mode = {locking}")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
        if self._is_blank():
            with self.sole_writer(name="create.lock"):  # changing the journal does not queue
                connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
                connection.execute("PRAGMA journal_mode = WAL")
                with self.writing():
                    for statement in STATEMENTS if self._is_blank() else ():
                        connection.execute(statement)
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
            raise LibraryError(f"{self.folder}: its {DATABASE} is another program's. Name another.")
        if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise LibraryError(
                f"{self.folder}: has format {version}, from a newer vidwhen. Upgrade to open it."
            )
        if version not in (*STEPS, FORMAT):
            raise LibraryError(f"{self.folder}: {_DAMAGED}")
        if version < FORMAT:
            with self.sole_writer(self._progress):  # an older vidwhen may be indexing
                migrate(connection)

    def _is_blank(self) -> bool:
        return not self._connection.execute("SELECT 1 FROM sqlite_master").fetchone()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(query, values).fetchall()

    def value(self, query: str, *values: Any) -> Any:
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    def setting(self, name: str) -> Any:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def set(self, name: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO settings (name, value) VALUES (?, ?)", name, value)

    def version(self) -> tuple[int, int]:
        """Changes whenever the library does."""
        with self._lock:
            return self.value("PRAGMA data_version"), self._connection.total_changes

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Everything read within it is from one instant."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            if self._connection.in_transaction:
                yield self._connection
                return
            self._connection.execute(begin)
            with self._connection:
                yield self._connection

    def give_back_space(self) -> None:
        with self._lock, self._explained():
            # A script, because execute() would step it once, and free one page.
            self._connection.executescript(
                "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);"
            )

    @contextmanager
    def sole_writer(self, progress: Progress = silent, name: str = "index.lock") -> Iterator[None]:
        """One job at a time changes what is indexed. Another waits here for its turn."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / name)
        with progress("Waiting for another indexer", 1) as advance:
            while not lock.is_locked:
                try:
                    lock.acquire(timeout=0.25)
                except Timeout:
                    advance(0)
                except OSError as error:
                    raise write_error(self.folder, error) from error
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            cause = next((text for code, text in _CAUSES.items() if code in name), None)
            if cause is None:
                raise
            raise LibraryError(f"{self.folder}: {cause}") from error


_DAMAGED = "the library is damaged. Restore it from a backup, or index into a new folder."
_LOCKED = "the library cannot be opened for writing. Check its permissions and its drive."
_CAUSES = {
    "FULL": "the disk is full. What was indexed is kept. Free some space and run this again.",
    "IOERR": "the disk is full or failing. What was indexed is kept. Check it and run this again.",
    "BUSY": "another program is holding the library. Close it and run this again.",
    "CORRUPT": _DAMAGED,
    "NOTADB": _DAMAGED,
    "READONLY": _LOCKED,
    "CANTOPEN": _LOCKED,
}
