"""What a library holds, and forgetting parts of it. Media is never touched."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.library.db.embeddings import PICTURE, Embeddings
from vidwhen.library.db.presence import COLUMNS, StoredFile, is_there
from vidwhen.library.db.schema import DATABASE
from vidwhen.library.db.scope import Scope, under
from vidwhen.library.db.store import Store


def status(store: Store) -> dict[str, float]:
    """Copies of one recording are one video."""
    with store.reading():
        rows = store.rows(f"SELECT duration, {COLUMNS} FROM files JOIN recordings USING (digest)")
        unfinished = incomplete(store, Scope())
        outdated = Embeddings(store).outdated()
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
    digests, values = scope.digests() or ("SELECT digest FROM files", [])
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
    with store.sole_writer():
        with store.writing() as db:
            named = {path: under(path) for path in paths}
            for path, (condition, values) in named.items():
                known = "SELECT 1 FROM (SELECT path FROM files UNION ALL SELECT path FROM pending)"
                if not store.value(f"{known} WHERE {condition} LIMIT 1", *values):
                    raise VidwhenError(f"{path}: is not in the library. Nothing was removed.")
            removed = 0
            for condition, values in named.values():
                db.execute(f"DELETE FROM pending WHERE {condition}", values)
                gone = store.rows(f"SELECT digest FROM files WHERE {condition}", *values)
                db.execute(f"DELETE FROM files WHERE {condition}", values)
                for (digest,) in gone:
                    db.execute(f"{_FORGET_UNHELD} AND digest = ?", [digest])
                    removed += 1
        store.write_shards()
        store.give_back_space()
    return {"removed": removed}


def prune(store: Store, *, unplugged: bool) -> dict[str, int]:
    """Forgets deleted files. With `unplugged`, also those whose drive or folder is away."""

    @cache
    def is_away(root: bytes, volume: bytes) -> bool:
        return not (os.path.ismount(volume) and os.path.isdir(root))

    removed = kept = 0
    with store.sole_writer():
        files = store.rows("SELECT path, root, volume FROM files")
        gone = [file for file in files if _is_gone(file[0])]
        with store.writing() as db:
            for path, root, volume in gone:
                if is_away(root, volume) and not unplugged:
                    kept += 1
                else:
                    removed += db.execute("DELETE FROM files WHERE path = ?", [path]).rowcount
            pending = store.rows("SELECT path FROM pending")
            db.executemany(
                "DELETE FROM pending WHERE path = ?", [p for p in pending if _is_gone(*p)]
            )
            db.execute(_FORGET_UNHELD)
            db.execute("DELETE FROM encodings WHERE id NOT IN (SELECT id FROM searched)")
        store.write_shards()
        store.give_back_space()
    return {"removed": removed, "kept": kept}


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
