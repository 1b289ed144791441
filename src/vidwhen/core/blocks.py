"""What a close look at ten seconds of a video gives, whatever the sentence."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BLOCK_SECONDS, TICKS_PER_SECOND = 10, 4
BLOCK_TICKS = BLOCK_SECONDS * TICKS_PER_SECOND


class Signals(NamedTuple):
    """A value for each tick, which is a quarter of a second."""

    movement: NDArray[np.float32]
    """The share of the picture that moves before the next tick."""
    descent: NDArray[np.float32]
    """How far down it moves, in heights of the picture. Up is negative."""
    side: NDArray[np.float32]
    """Where it moves, from -1 at the left edge to 1 at the right."""
    texture: NDArray[np.float32]
    """The strength of the picture's edges. It rises when something is added to a scene."""
    brightness: NDArray[np.float32]


@dataclass(frozen=True)
class Block:
    """The unit in which a close look is made and cached. A video's last block is shorter."""

    number: int
    signals: Signals
    times: NDArray[np.float64]
    """[keyframes] seconds."""
    wide: NDArray[np.float32]
    """[keyframes, width] embeddings of what moves with its surroundings, or else of everything."""
    detail: NDArray[np.float32]
    """The same from a tighter crop, where what moves is small."""


def block_numbers(start: float, end: float) -> range:
    """The blocks that [start, end) overlaps by a tick or more, and one at least."""
    first = int(max(start, 0) // BLOCK_SECONDS)
    return range(first, max(math.ceil((end - 1 / TICKS_PER_SECOND) / BLOCK_SECONDS), first + 1))


def within(blocks: Iterable[Block], span: tuple[float, float]) -> list[Block]:
    """Those that have a keyframe in the span."""
    return [own for own in blocks if ((own.times >= span[0]) & (own.times < span[1])).any()]
