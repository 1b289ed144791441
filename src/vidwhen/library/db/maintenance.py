"""What a library holds, and forgetting parts of it. Media is never touched."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.library.db import moves
from vidwhen.library.db.catalogue import OUTDATED, Catalogue
from vidwhen.library.db.embeddings import PICTURE, Embeddings
from vidwhen.library.db.presence import COLUMNS, StoredFile, is_there
from vidwhen.library.db.schema import DATABASE
from vidwhen.library.db.scope import Scope, path_spellings, under
from vidwhen.library.db.store import Store

_UNDER_A_FOLDER = ("files", "pending", "unreadable", "left_out")
_SLASH = os.fsencode(os.sep)


def status(store: Store) -> dict[str, float]:
    """Copies of one recording are one video."""
    with store.reading():
        rows = store.rows(f"SELECT duration, {COLUMNS} FROM files JOIN recordings USING (digest)")
        unfinished = incomplete(store, Scope())
        outdated = Embeddings(store).outdated() | {digest for (digest,) in store.rows(OUTDATED)}
    files = [StoredFile(*row[1:]) for row in rows]
    seconds = {file.digest: row[0] for file, row in zip(files, rows, strict=True)}
    present = {file.digest for file in files if is_there(file)}
    return {
        "videos": len(seconds),
        "seconds": round(sum(seconds.values()), 3),
        "missing": len(seconds.keys() - present),
        "incomplete": unfinished,
        "outdated": len(outdated & seconds.keys()),
        "files": len(files),
        "bytes": (store.folder / DATABASE).stat().st_size,
    }


def incomplete(store: Store, scope: Scope) -> int:
    """How many videos indexing has not finished or reached. The latter have no date yet."""
    digests, values = scope.digests(store)
    condition, paths = under(scope.folder) if scope.folder else ("1", [])
    return int(
        store.value(
            "SELECT count(*) FROM (SELECT digest FROM searched "
            f"WHERE NOT complete AND stream = '{PICTURE}' AND digest IN ({digests}) "
            "UNION SELECT coalesce(digest, path) "
            f"FROM pending LEFT JOIN files USING (path) WHERE {condition})",
            *values,
            *paths,
        )
    )


def remove(store: Store, paths: Sequence[Path]) -> dict[str, int]:
    """A folder that holds the library itself does not take the dropped videos with it."""
    ours, copies = under(store.folder / moves.UPLOADS)
    named = {}
    for path in paths:
        condition, values = under(path)
        if not Path(os.path.realpath(path)).is_relative_to(store.folder.resolve() / moves.UPLOADS):
            condition, values = f"{condition} AND NOT {ours}", values + copies
        named[path] = condition, values
    with store.sole_writer():
        with store.writing() as db:
            known = " UNION ALL ".join(f"SELECT path FROM {table}" for table in _UNDER_A_FOLDER[:3])
            for path, (condition, values) in named.items():
                if not store.value(f"SELECT 1 FROM ({known}) WHERE {condition} LIMIT 1", *values):
                    raise VidwhenError(f"{path}: is not in the library. Nothing was removed.")
            removed = 0
            for path, (condition, values) in named.items():
                gone = store.rows(
                    f"SELECT digest, path, root FROM files WHERE {condition}", *values
                )
                for table in _UNDER_A_FOLDER:
                    db.execute(f"DELETE FROM {table} WHERE {condition}", values)
                db.executemany(f"{_FORGET_UNHELD} AND digest = ?", (row[:1] for row in gone))
                removed += len(gone)
                for spelling in path_spellings(path):
                    db.executemany(
                        "INSERT OR REPLACE INTO left_out (path, root) VALUES (?, ?)",
                        {
                            (spelling, root)
                            for _, file, root in gone
                            if file.startswith(spelling) and len(root) < len(spelling)
                        },
                    )
            db.execute("DELETE FROM left_out WHERE root NOT IN (SELECT root FROM files)")
        store.write_shards()
        store.give_back_space()
    return {"removed": removed}


def relocate(store: Store, old: Path, new: Path) -> dict[str, int]:
    """Follows the files of a folder that was renamed or moved, if they are unchanged."""
    condition, values = under(old)

    def moved(path: bytes) -> bytes:
        for spelling in path_spellings(old):
            if (path + _SLASH).startswith(spelling.rstrip(_SLASH) + _SLASH):
                return os.fsencode(new / os.fsdecode(path[len(spelling) :].lstrip(_SLASH)))
        return os.fsencode(new)  # a root above the folder does not hold it any more

    with store.sole_writer():
        rows = store.rows(f"SELECT root, {COLUMNS} FROM files WHERE {condition}", *values)
        files = [(root, StoredFile(*row)) for root, *row in rows]
        found = [(root, f) for root, f in files if is_there(f._replace(path=moved(f.path)))]
        if not found:
            raise VidwhenError(
                f"{new}: holds none of the videos of {old}. Name the folder that they are in now."
                if files
                else f"{old}: is not in the library."
            )
        with store.writing() as db:
            for root, file in found:
                if moved(file.path) != file.path:
                    stays = moved(file.path).startswith(root + _SLASH)
                    moves.move(db, file.path, moved(file.path), root if stays else moved(root))
                    Catalogue(store).renew_starts(file.digest)
            query = f"SELECT path, root FROM left_out WHERE {condition}"
            db.executemany(
                "UPDATE OR REPLACE left_out SET path = ?, root = ? WHERE path = ?",
                [(moved(path), moved(root), path) for path, root in store.rows(query, *values)],
            )
    return {"found": len(found), "missing": len(files) - len(found)}


def prune(store: Store, *, unplugged: bool) -> dict[str, int]:
    """Forgets deleted and replaced files. With `unplugged`, also those whose drive is away."""

    @cache
    def is_away(root: bytes, volume: bytes) -> bool:
        return not (os.path.ismount(volume) and os.path.isdir(root))

    removed = kept = 0
    with store.sole_writer():
        gone = [
            (row[0], root, volume)
            for root, volume, *row in store.rows(f"SELECT root, volume, {COLUMNS} FROM files")
            if _is_gone(row[0]) or _is_replaced(StoredFile(*row))
        ]
        with store.writing() as db:
            for path, root, volume in gone:
                if is_away(root, volume) and not unplugged:
                    kept += 1
                else:
                    removed += db.execute("DELETE FROM files WHERE path = ?", [path]).rowcount
            for table in ("pending", "unreadable"):
                paths = [row for row in store.rows(f"SELECT path FROM {table}") if _is_gone(*row)]
                db.executemany(f"DELETE FROM {table} WHERE path = ?", paths)
            db.execute(_FORGET_UNHELD)
            db.execute("DELETE FROM encodings WHERE id NOT IN (SELECT id FROM searched)")
        store.write_shards()
        store.give_back_space()
    return {"removed": removed, "kept": kept}


def _is_replaced(file: StoredFile) -> bool:
    """Release 0.1 kept too little of a large file to tell a change from a new date."""
    if not (os.path.isfile(file.path) and os.access(file.path, os.R_OK)) or is_there(file):
        return False
    return file.changed is not None or os.path.getsize(file.path) != file.size


def _is_gone(path: bytes) -> bool:
    """Not so of a file that merely cannot be looked at, for want of permission or a network."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


_FORGET_UNHELD = (
    "DELETE FROM recordings WHERE NOT EXISTS (SELECT 1 FROM files WHERE digest = recordings.digest)"
)
