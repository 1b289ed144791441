"""The training-free localizer's constants: one setting for every video and quality.

benchmarks/fit_weights.py fits them, and says to what. Each tuple follows the order of its cues.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    edge: tuple[float, ...]
    span: tuple[float, ...]
    presence: tuple[float, ...]


FITTED = Weights(
    edge=(4.24, 5.27, 5.2, 2.91),
    span=(1.64, 0.66, -3.83, -1.55, 0.99, 2.59, 0.44),
    presence=(-1.2, 35.8, 25.1, -26.1, -84.6),
)
