"""95% intervals over whole videos, because one video's queries fail together."""

from collections.abc import Mapping, Sequence

import numpy as np

from vidwhen.core.numeric import Floats

_RESAMPLES = 2_000
_MOST_RESAMPLED = 5_000  # videos: with more, the bootstrap agrees with its normal limit


def ratio_intervals(
    ratios: Mapping[str, tuple[Floats, Floats]], videos: Sequence[str]
) -> dict[str, list[float]] | None:
    """Of figures that are one sum over queries divided by another. None for a single video."""
    _, owners = np.unique(videos, return_inverse=True)
    count = owners.max() + 1
    if count < 2:
        return None
    above, below = (
        np.column_stack([np.bincount(owners, pair[side]) for pair in ratios.values()])
        for side in (0, 1)
    )
    if count > _MOST_RESAMPLED:
        total = np.maximum(below.sum(axis=0), 1)
        middle = above.sum(axis=0) / total
        error = np.linalg.norm(above - middle * below, axis=0) / total
        bounds = middle + np.outer([-1.96, 1.96], error)
    else:
        random = np.random.default_rng(0)
        both = np.hstack([above, below])
        draws = np.array(
            [
                np.bincount(random.integers(count, size=count), minlength=count) @ both
                for _ in range(_RESAMPLES)
            ]
        )
        above, below = np.hsplit(draws, 2)
        bounds = np.percentile(above / np.maximum(below, 1), [2.5, 97.5], axis=0)
    return dict(zip(ratios, bounds.T.round(2).tolist(), strict=True))
