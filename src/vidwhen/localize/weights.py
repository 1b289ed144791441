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
        (1.09, 1.8, 0.529, -1.77, -1.21, 1.78, 1.93, -0.253, 1.34, 0.329, -1.6, -0.056),
        (-1.09, 0.375, 1.26, -2.69, -1.46, 0.482, 0.54, 0.731, 2.36, -1.63, 2.69, 2.66),
    ),
    presence=(-1.62, 36.5, 27.2, -28.0, -80.5),
)
