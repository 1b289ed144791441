"""The training-free localizer's constants: one setting for every video and quality.

benchmarks/fit_weights.py fits them, and says to what. Each tuple follows the order of its cues.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    edge: tuple[float, ...]
    span: tuple[tuple[float, ...], ...]
    """Two readings of the same cues, whose odds are added. One alone cannot serve both long
    scenes with cuts in them and brief, distinct events."""
    presence: tuple[float, ...]


FITTED = Weights(
    edge=(3.66, 2.9, 3.11, 2.28),
    span=(
        (1.31, 1.8, 0.417, -2.49, -1.19, 1.09, 2.45, 0.0, 0.94, 0.0, -0.132, 0.0, 0.0448),
        (-1.31, 0.344, 1.14, -2.74, -1.55, 0.209, 0.867, 0.737, 2.83, -0.986, -1.94, 2.6, 2.86),
    ),
    presence=(-1.76, 37.9, 25.2, -27.8, -75.0),
)
