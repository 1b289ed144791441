"""The library's one file: opening it, transactions, and what its faults mean."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, write_error
from vidwhen.core.progress import Progress, silent
from vidwhen.library.db import database, given_starts, label_log, moves, shards
from vidwhen.library.db.schema import APPLICATION, DATABASE, FORMAT

_CREATE_LOCK = "create.lock"


class LibraryError(VidwhenError):
    """A fault of the library itself, which stops the job. One bad recording does not."""


class LibraryDamaged(LibraryError):
    """Its file is not as it was written."""

    def __init__(self, folder: Path, sign: str) -> None:
        super().__init__(folder, sign)  # both, so that it survives the way back from a worker

    def __str__(self) -> str:
        return (
            f"{self.args[0]}: the library is damaged ({self.args[1]}). Restore it from a backup, "
            "or run `vidwhen rescue` to keep its labels and times, and then index again."
        )


class Store:
    """One connection, which threads take turns at. Other processes read while this one writes."""

    def __init__(self, folder: Path, *, create: bool = False, progress: Progress = silent) -> None:
        self.folder, self._progress, self._lock = folder, progress, threading.RLock()
        self._openings = 0
        if sqlite3.sqlite_version_info < database.OLDEST_SQLITE:
            raise LibraryError(
                f"A library needs SQLite {'.'.join(map(str, database.OLDEST_SQLITE))} or newer, "
                f"and this Python has {sqlite3.sqlite_version}. Install another Python."
            )
        if folder.exists() and not folder.is_dir():
            raise LibraryError(f"{folder}: is a file, and a library is a folder. Name another.")
        with self._explained():
            if not (folder / DATABASE).exists():
                self._create(asked=create)
            # Checked first, because SQLite would take it for a new one and delete its journal.
            if not (folder / DATABASE).stat().st_size:
                raise LibraryDamaged(folder, f"{DATABASE} is empty")
            self.read_only = not database.is_writable(folder)
            try:
                self._open()
            except sqlite3.OperationalError as error:
                cause = error.sqlite_errorname
                if "SHM" in cause:  # sharing needs a scratch file, and a full disk has no room
                    self._open(alone=True)
                elif "READONLY" in cause or "CANTOPEN" in cause:  # Windows does not say beforehand
                    self.read_only = True
                    self._open()
                else:
                    raise

    def _create(self, *, asked: bool) -> None:
        def only_begun() -> bool:  # as a kill leaves it, at the start of the first `index`
            names = os.listdir(self.folder)
            return all(name == _CREATE_LOCK or name.startswith(".vidwhen-") for name in names)

        if not (asked or (self.folder.is_dir() and only_begun())):
            if (self.folder / DATABASE).exists():  # another process has just made it
                return
            raise LibraryError(
                f"{self.folder}: holds no library. Make one with `vidwhen index FOLDER`."
            )
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with sole_writer(self.folder, name=_CREATE_LOCK):
                if not (self.folder / DATABASE).exists():
                    database.create(self.folder)
        except OSError as error:
            raise write_error(self.folder, error) from error

    def _open(self, *, alone: bool = False) -> None:
        self._stamp, self._openings = database.stamp(self.folder), self._openings + 1
        if self.read_only:
            self._connection = database.connect_read_only(self.folder)
        else:
            self._connection = database.connect(self.folder / DATABASE)
        try:
            if alone:
                self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._connection.execute("PRAGMA foreign_keys = ON")
            self._connection.execute("PRAGMA synchronous = FULL")
            self._bring_up_to_date()
        except BaseException:
            self._connection.close()
            raise

    def _bring_up_to_date(self) -> None:
        def ask(query: str) -> Any:
            return self._connection.execute(query).fetchone()[0]

        if not ask("SELECT count(*) FROM sqlite_master"):
            raise LibraryDamaged(self.folder, "it has no tables")
        if ask("PRAGMA application_id") != APPLICATION:
            raise LibraryError(f"{self.folder}: its {DATABASE} is another program's. Name another.")
        if (version := ask("PRAGMA user_version")) > FORMAT:
            raise LibraryError(
                f"{self.folder}: has format {version}, from a newer vidwhen. Upgrade to open it."
            )
        if version < 1:
            raise LibraryDamaged(self.folder, f"there is no format {version}")
        if self.read_only:
            if version < FORMAT or moves.moved_uploads(self._connection, self.folder):
                self._connection = database.private_copy(self._connection)
                self._migrate()
                self._follow_uploads()
            self._connection.execute("PRAGMA query_only = ON")
            return
        if version < FORMAT:
            with self.sole_writer(self._progress):  # an older vidwhen may be indexing
                if (version := ask("PRAGMA user_version")) < FORMAT:
                    self._back_up(self.folder / f"before-upgrade-format-{version}.sqlite")
                    self._migrate()
                    with suppress(LibraryError):  # a full disk can still be searched
                        self.write_shards()
        self._follow_uploads()
        if not (self.folder / label_log.NAME).exists() and ask("SELECT count(*) FROM labels"):
            with self.writing() as db, suppress(VidwhenError):  # a full disk can still be searched
                labels = db.execute(f"SELECT {label_log.COLUMNS} FROM labels").fetchall()
                label_log.write_all(self.folder, labels)
        if not (self.folder / given_starts.NAME).exists() and (
            starts := self.rows(given_starts.SELECT)
        ):
            given_starts.append(self.folder, starts)

    def _migrate(self) -> None:
        from vidwhen.library.db.migrations import migrate  # slow to import, and seldom needed

        migrate(self._connection)

    def _back_up(self, target: Path) -> None:
        try:
            database.back_up(self._connection, target)
        except (OSError, sqlite3.OperationalError) as error:
            raise LibraryError(
                f"{self.folder}: is from an earlier release, and could not be backed up before "
                f"its upgrade ({error}). Nothing was changed. It needs "
                f"{(self.folder / DATABASE).stat().st_size / 1e6:,.0f} MB free."
            ) from error

    def _follow_uploads(self) -> None:
        if moved := moves.moved_uploads(self._connection, self.folder):
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection as db:
                for old in moved.keys() & moves.moved_uploads(db, self.folder):  # now locked
                    moves.move(db, old, moved[old], os.path.dirname(moved[old]))

    @contextmanager
    def _current(self) -> Iterator[None]:
        """A reader that may not write holds no lock, so it must notice a writer by itself."""
        watched = self.read_only and not self._connection.in_transaction
        if watched and self._stamp != database.stamp(self.folder):
            self._connection.close()
            self._open()
        try:
            yield
        finally:
            if watched and self._stamp[:1] != database.stamp(self.folder)[:1]:
                raise LibraryError(f"{self.folder}: changed while it was being read. Try again.")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self._lock, self._explained(), self._current():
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
            others = self.value("PRAGMA data_version")
            return others, self._openings if self.read_only else self._connection.total_changes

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
        with self._lock, self._explained(), self._current():
            if self._connection.in_transaction:
                yield self._connection
                return
            self._connection.execute(begin)
            with self._connection:
                yield self._connection

    def write_shards(self) -> None:
        """Those of the vector index that are missing. Until then, searches are only slower."""
        with self.reading() as db:
            missing = shards.unstored(db)[:-1]
        for number in missing:
            with self.writing() as db:
                if not self.value("SELECT 1 FROM shards WHERE number = ?", number):
                    try:
                        shards.write(db, number)
                    except (ValueError, TypeError) as error:
                        raise LibraryDamaged(self.folder, "some codes are altered") from error

    def give_back_space(self) -> None:
        with self._lock, self._explained():
            # A script, because execute() would step it once, and free one page.
            self._connection.executescript(
                "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);"
            )

    def sole_writer(self, progress: Progress = silent) -> AbstractContextManager[None]:
        if self.read_only:
            raise LibraryError(f"{self.folder}: {_READ_ONLY}")
        return sole_writer(self.folder, progress)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if "CORRUPT" in name or "NOTADB" in name:
                raise LibraryDamaged(self.folder, str(error)) from error
            cause = next((text for code, text in _CAUSES.items() if code in name), None)
            if cause is None:
                raise
            raise LibraryError(f"{self.folder}: {cause}") from error


@contextmanager
def sole_writer(
    folder: Path, progress: Progress = silent, name: str = "index.lock"
) -> Iterator[None]:
    """One job at a time changes what is indexed. Another waits here for its turn."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / name)
    with progress("Waiting for another indexer", 1) as advance:
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.25)
            except Timeout:
                advance(0)
            except OSError as error:
                raise write_error(folder, error) from error
    try:
        yield
    finally:
        lock.release()


_READ_ONLY = "the library is read-only. It can be searched; to change it, copy it to another disk."
_CAUSES = {
    "FULL": "the disk is full. What was indexed is kept. Free some space and run this again.",
    "IOERR": "the disk is full or failing. What was indexed is kept. Check it and run this again.",
    "BUSY": "another program is holding the library. Close it and run this again.",
    "READONLY": _READ_ONLY,
    "CANTOPEN": "the library cannot be opened. Check its permissions and its drive.",
}
