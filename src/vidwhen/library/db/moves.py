"""Following files that have moved, without reading or encoding them again."""

import os
import re
import sqlite3
from contextlib import suppress
from pathlib import Path

UPLOADS = "uploads"
"""The folder, in a library, of its copies of dropped videos."""

_UPLOAD = re.compile(rb"[/\\]uploads[/\\](\d+)[/\\]([^/\\]+)\Z")  # as any system spells it
_PLACES = ("files.path", "lines.owner", "labels.path", "pending.path", "outdated_files.path")


def move(db: sqlite3.Connection, old: bytes, new: bytes, root: bytes) -> None:
    """Within a transaction. A file that the library knows at `new` already gives way."""
    db.execute("PRAGMA defer_foreign_keys = ON")
    db.execute("DELETE FROM files WHERE path = ?", [new])
    for table, column in (place.split(".") for place in _PLACES):
        db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?", (new, old))
    db.execute(
        "UPDATE files SET root = ?, volume = ? WHERE path = ?",
        (root, os.fsencode(volume_of(os.fsdecode(new))), new),
    )


def moved_uploads(db: sqlite3.Connection, folder: Path) -> dict[bytes, bytes]:
    """Where each dropped video is, if the library has been moved or copied since it was dropped."""
    if not (folder / UPLOADS).is_dir():
        return {}
    query = "SELECT path, size FROM files WHERE instr(path, ?)"
    sizes, moves = dict(db.execute(query, [UPLOADS.encode()]).fetchall()), {}
    for old, size in sizes.items():
        if parts := _UPLOAD.search(old):
            new = os.path.join(os.fsencode(folder / UPLOADS), *parts.groups())
            with suppress(OSError):
                if new not in sizes and os.stat(new).st_size == size and not _is_same(old, new):
                    moves[old] = new
    return moves


def volume_of(path: str) -> str:
    """Where its drive is mounted."""
    folder = os.path.dirname(os.path.realpath(path))
    while not os.path.ismount(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return folder


def _is_same(old: bytes, new: bytes) -> bool:
    """As when a library is reached through a link."""
    return os.path.realpath(old) == os.path.realpath(new)
