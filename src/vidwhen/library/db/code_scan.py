"""Finding the codes whose vectors have the largest product with a query."""

import sys
from importlib import import_module, util
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from vidwhen.library.db.codes import BLOCK, LEVELS, deinterleave

Found = tuple[NDArray[np.float32], NDArray[np.int64]]

_CENTROIDS = np.column_stack([np.tile(LEVELS, 4), np.repeat(LEVELS, 4)]).ravel()


class CodeScan(Protocol):
    """As a FAISS index."""

    def search(self, query: NDArray[np.float32], count: int, /) -> Found:
        """For a rotated query [1, width]: the best products and their rows, each [1, count]."""


def scan_of(blocks: NDArray[np.uint8], count: int) -> CodeScan:
    """Of the first `count` of some interleaved codes, which it copies."""
    assert blocks.shape[::2] == (-(-count // BLOCK), BLOCK)  # FAISS would read past their end
    return faiss_scan(blocks, count) if _may_use_faiss() else TableScan(blocks, count)


def load_scan() -> None:
    """So that the first scan need not wait for it."""
    if _may_use_faiss():
        import_module("faiss")


def _may_use_faiss() -> bool:
    # On macOS, FAISS and torch each bring an OpenMP runtime, and the two crash a process that has
    # both. Either may be loaded first, and by the user's own program.
    return not (sys.platform == "darwin" and util.find_spec("torch"))


def faiss_scan(blocks: NDArray[np.uint8], count: int) -> CodeScan:
    import faiss

    # A product quantiser whose every sixteen centroids are the pairs of our four levels.
    pairs = 2 * blocks.shape[1]
    index: Any = faiss.IndexPQFastScan(2 * pairs, pairs, 4, faiss.METRIC_INNER_PRODUCT, BLOCK)
    faiss.copy_array_to_vector(np.tile(_CENTROIDS, pairs), index.pq.centroids)
    faiss.copy_array_to_AlignedTable(blocks.ravel(), index.codes)
    index.is_trained, index.ntotal, index.ntotal2 = True, count, len(blocks) * BLOCK
    return cast(CodeScan, index)


class TableScan:
    """The same in NumPy, more slowly: each byte of a code is looked up in a table."""

    def __init__(self, blocks: NDArray[np.uint8], count: int) -> None:
        self._columns = np.ascontiguousarray(deinterleave(blocks)[:count].T)

    def search(self, query: NDArray[np.float32], count: int, /) -> Found:
        levels = LEVELS[np.arange(256) >> np.arange(0, 8, 2)[:, None] & 3]
        products = np.zeros(self._columns.shape[1], np.float32)
        for table, column in zip(query.reshape(-1, 4) @ levels, self._columns, strict=True):
            products += table.take(column)
        rows = np.argpartition(-products, count - 1)[None, :count]
        return products[rows], rows
