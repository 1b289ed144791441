"""The codes of many chunks, packed as a scan reads them. Part of the library's format.

Shard N is a copy of the codes of the parts with ids from N * SHARD_PARTS on. It is written only
when no more parts can join it, and a trigger deletes it with any one of them. So a stored shard is
always right, and one that is not stored is packed from its parts when it is needed.
"""

import sqlite3
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidwhen.library.db.codes import interleave
from vidwhen.library.db.schema import SHARD_PARTS

FIRST, COUNT, ENCODING, NUMBER = range(4)
"""The columns of a table of chunks."""

_STORED = np.dtype("<i8")


class Shard(NamedTuple):
    """One stream's share of a shard, as it is stored."""

    chunks: bytes
    codes: bytes


def chunk_table(chunks: bytes) -> NDArray[np.int64]:
    return np.frombuffer(chunks, _STORED).reshape(-1, 4)


def pack(db: sqlite3.Connection, number: int) -> dict[str, Shard]:
    """From its parts, by stream."""
    by_stream = defaultdict[str, list[Any]](list)
    for stream, *row in db.execute(
        "SELECT stream, first, count, encoding, number, codes FROM parts "
        "CROSS JOIN encodings ON encodings.id = encoding "  # which scans parts in order
        "WHERE parts.id BETWEEN ? AND ? AND count ORDER BY parts.id",
        part_ids(number),
    ):
        by_stream[stream].append(row)
    shards = {}
    for stream, rows in by_stream.items():
        chunks = np.array([row[:4] for row in rows], _STORED)
        codes = np.frombuffer(b"".join(row[4] for row in rows), np.uint8)
        packed = interleave(codes.reshape(chunks[:, COUNT].sum(), -1))
        shards[stream] = Shard(chunks.tobytes(), packed.tobytes())
    return shards


def part_ids(number: int) -> tuple[int, int]:
    """The first and the last."""
    return number * SHARD_PARTS, (number + 1) * SHARD_PARTS - 1


def unstored(db: sqlite3.Connection) -> list[int]:
    """The last is the shard that new parts join."""
    # Ids are never used again, even if their parts are deleted.
    last = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'parts'").fetchone() or [0]
    stored = {number for (number,) in db.execute("SELECT number FROM shards")}
    return [number for number in range((last[0] + 1) // SHARD_PARTS + 1) if number not in stored]


def write(db: sqlite3.Connection, number: int) -> None:
    """Call it in a transaction, with any number of `unstored` but the last."""
    db.executemany(
        "INSERT INTO shards (number, stream, chunks, codes) VALUES (?, ?, ?, ?)",
        [(number, stream, *shard) for stream, shard in pack(db, number).items()],
    )


def is_right(db: sqlite3.Connection, number: int) -> bool:
    """Whether what is stored of it, if anything, is what its parts hold."""
    rows = db.execute("SELECT stream, chunks, codes FROM shards WHERE number = ?", [number])
    stored = {stream: Shard(*shard) for stream, *shard in rows}
    return not stored or stored == pack(db, number)
