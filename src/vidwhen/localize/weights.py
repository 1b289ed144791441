"""The training-free localizer's constants: one setting for every video and quality.

benchmarks/fit_weights.py fits them, and says to what. Each tuple follows the order of its cues.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    edge: tuple[float, ...]
    span: tuple[tuple[float, ...], ...]
    """Each cue's weight in two readings, whose odds are added. One alone cannot serve both long
    scenes with cuts in them and brief, distinct events."""
    presence: tuple[float, ...]


FITTED = Weights(
    edge=(3.64, 3.11, 3.16, 2.33),
    span=(
        (1.05, -1.05),  # a constant
        (1.78, 0.213),  # ends on boundaries
        (0.336, 0.418),  # crosses no boundary
        (-2.49, -2.41),  # is very short
        (-1.3, -1.46),  # is long
        (1.09, 0.376),  # mean height
        (2.02, 0.352),  # soft peak
        (0.0, 0.836),  # lead over its neighbours
        (1.0, 2.31),  # steps at its ends
        (0.0, -1.03),  # depth of its sag
        (-0.344, -1.82),  # length of its sag
        (0.0, 2.19),  # steps, if very short
        (0.262, 3.04),  # steps, if long
        (0.0, -3.13),  # cuts inside
        (0.853, 1.53),  # peak against the video's best
    ),
    presence=(-1.19, 36.5, 27.1, -29.0, -91.0),
)
