"""Finding the codes whose vectors have the largest product with a query."""

import sys
from importlib import util
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vidwhen.library.db.codes import LEVELS

Found = tuple[NDArray[np.float32], NDArray[np.int64]]


class CodeScan(Protocol):
    """As a FAISS index."""

    def search(self, query: NDArray[np.float32], count: int, /) -> Found:
        """For a rotated query [1, width]: the best products and their rows, each [1, count]."""


def scan_of(codes: NDArray[np.uint8]) -> CodeScan:
    # On macOS, FAISS and torch each bring an OpenMP runtime, and the two crash a process that has
    # both. Either may be loaded first, and by the user's own program.
    if sys.platform == "darwin" and util.find_spec("torch"):
        return TableScan(codes)
    return faiss_scan(codes)


def faiss_scan(codes: NDArray[np.uint8]) -> CodeScan:
    import faiss

    # A product quantiser whose every sixteen centroids are the pairs of our four levels.
    pairs = 2 * codes.shape[1]
    plain = faiss.IndexPQ(2 * pairs, pairs, 4, faiss.METRIC_INNER_PRODUCT)
    centroids = np.column_stack([np.tile(LEVELS, 4), np.repeat(LEVELS, 4)])
    faiss.copy_array_to_vector(np.tile(centroids.ravel(), pairs), plain.pq.centroids)
    plain.is_trained = True
    plain.add_sa_codes(codes)
    return faiss.IndexPQFastScan(plain)  # type: ignore[arg-type]


class TableScan:
    """The same in NumPy, more slowly: each byte of a code is looked up in a table."""

    def __init__(self, codes: NDArray[np.uint8]) -> None:
        self._columns = np.ascontiguousarray(codes.T)

    def search(self, query: NDArray[np.float32], count: int, /) -> Found:
        levels = LEVELS[np.arange(256) >> np.arange(0, 8, 2)[:, None] & 3]
        products = np.zeros(self._columns.shape[1], np.float32)
        for table, column in zip(query.reshape(-1, 4) @ levels, self._columns, strict=True):
            products += table.take(column)
        rows = np.argpartition(-products, count - 1)[None, :count]
        return products[rows], rows
