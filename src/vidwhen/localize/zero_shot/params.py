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
    relevance: tuple[float, ...]


FITTED = Weights(
    edge=(3.64, 3.11, 3.16, 2.33),
    span=(
        (1.11, -1.11),  # a constant
        (1.77, 0.202),  # ends on boundaries
        (0.335, 0.471),  # crosses no boundary
        (-2.49, -2.41),  # is very short
        (-1.3, -1.45),  # is long
        (1.09, 0.399),  # mean height
        (2.02, 0.327),  # soft peak
        (0.0, 0.849),  # lead over its neighbours
        (1.02, 2.3),  # steps at its ends
        (0.0, -1.12),  # depth of its sag
        (-0.332, -1.8),  # length of its sag
        (0.0, 2.22),  # steps, if very short
        (0.235, 3.02),  # steps, if long
        (0.0, -2.99),  # cuts inside
        (0.83, 1.54),  # peak against the video's best
    ),
    relevance=(-1.04, 36.4, 27.4, -28.6, -96.3),
)
