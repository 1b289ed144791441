"""Telling a change in what a search would find from any other change in a library."""

import hashlib

from vidwhen.library.db.store import Store

_QUERIES = (
    *(f"SELECT * FROM {table}" for table in ("files", "recordings", "encodings", "given_starts")),
    *(f"SELECT count(*) FROM {table}" for table in ("parts", "lines", "screen_texts", "pending")),
)


def fingerprint(store: Store) -> str:
    """Labels and the choice of model leave it as it is."""
    with store.reading():
        return hashlib.sha256(ascii(list(map(store.rows, _QUERIES))).encode()).hexdigest()[:16]
