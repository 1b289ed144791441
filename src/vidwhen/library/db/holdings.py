"""Where a library's files are, and which of them indexing has not finished."""

import os
from collections import defaultdict
from collections.abc import Iterable

from vidwhen.library.db.embeddings import PICTURE
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store


def count_videos(store: Store, scope: Scope) -> int:
    digests, values = scope.digests(store)
    return int(store.value(f"SELECT count(DISTINCT digest) FROM ({digests})", *values))


def paths_of(store: Store, digest: str) -> list[str]:
    """Of every copy."""
    return _paths(store.rows("SELECT path FROM files WHERE digest = ?", digest))


def every_path(store: Store) -> list[str]:
    return _paths(store.rows("SELECT path FROM files"))


def unfinished(store: Store) -> dict[str, str | None]:
    """The paths that indexing began or meant to, each with its digest if it has been read."""
    rows = store.rows(
        "SELECT path, digest FROM files WHERE digest IN "
        "(SELECT digest FROM searched WHERE NOT complete AND stream = ?) "
        "UNION SELECT path, digest FROM pending LEFT JOIN files USING (path)",
        PICTURE,
    )
    return {os.fsdecode(path): digest for path, digest in rows}


def left_out(store: Store) -> list[str]:
    """What was removed from an indexed folder. It stays out until it is named to `index`."""
    return _paths(store.rows("SELECT path FROM left_out"))


def unreadable(store: Store) -> dict[str, str]:
    """The files on which indexing last failed, each with the reason."""
    rows = store.rows("SELECT path, error FROM unreadable")
    return {os.fsdecode(path): os.fsdecode(error) for path, error in rows}


def folders(store: Store) -> dict[str, int]:
    """Each that was named to `index`, and each within it, with how many videos it holds."""
    inside = defaultdict[bytes, set[str]](set)
    for path, root, digest in store.rows("SELECT path, root, digest FROM files"):
        while len(path) > len(root) and path != (path := os.path.dirname(path)):
            inside[path].add(digest)
    # A folder that was named also counts towards a named folder that it lies in.
    for folder in sorted(inside, key=len, reverse=True):
        parent = folder
        while parent != (parent := os.path.dirname(parent)):
            if parent in inside:
                inside[parent] |= inside[folder]
                break
    return {os.fsdecode(folder): len(digests) for folder, digests in inside.items()}


def _paths(rows: Iterable[tuple[bytes]]) -> list[str]:
    return [os.fsdecode(path) for (path,) in rows]
