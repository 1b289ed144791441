"""Where in their videos moments tend to lie."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from vidwhen.core.numeric import Floats
from vidwhen.datasets.labels import Example

_PLACES = 20


def usualness(known: Sequence[Example], asked: Sequence[Example]) -> Floats:
    """How densely the known moments lie round each asked example's most usual one.

    Every example needs its video's duration.
    """
    counts = np.zeros((_PLACES, _PLACES))
    for example in known:
        np.add.at(counts, _cells(example), 1)
    density = ndimage.gaussian_filter(counts, 1)
    return np.array([density[_cells(example)].max() for example in asked])


def _cells(example: Example) -> tuple[list[int], list[int]]:
    assert example.duration
    shares = np.divide(example.spans, example.duration)
    starts, ends = np.minimum((shares * _PLACES).astype(int), _PLACES - 1).T.tolist()
    return starts, ends
