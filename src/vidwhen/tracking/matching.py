"""Pairing the rows of a table of affinities with its columns."""

import numpy as np
from numpy.typing import NDArray


def best_pairs(affinities: NDArray[np.floating], least: float) -> list[tuple[int, int]]:
    """The best pair first, and so on down to `least`. Each row and column is used once."""
    rows, columns = np.nonzero(affinities >= least)
    order = np.argsort(-affinities[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return list(pairs.items())


def plain_pairs(
    affinities: NDArray[np.floating], least: float, lead: float
) -> list[tuple[int, int]]:
    """Those of the best pairs that no other in their row or column comes near."""
    return [
        (row, column)
        for row, column in best_pairs(affinities, least)
        if (affinities[row] > affinities[row, column] - lead).sum() == 1
        and (affinities[:, column] > affinities[row, column] - lead).sum() == 1
    ]
