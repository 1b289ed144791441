"""Takes made of curves alone. Real labels hold few events that are very plain, or very long."""

import numpy as np

from vidwhen.core.blocks import BLOCK_SECONDS, BLOCK_TICKS, TICKS_PER_SECOND, Block, Signals
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.zero_shot.take import Take
from vidwhen.localize.zero_shot.take_spans import Curves, TakeSpans


def during(seconds, *spans):
    times = np.arange(TICKS_PER_SECOND * seconds) / TICKS_PER_SECOND
    return sum((start <= times) & (times < end) for start, end in spans) * 1.0


def take_of(movement, descent=None):
    """Of one unchanging embedding, and a whole number of blocks."""
    count, same = len(movement) // BLOCK_TICKS, np.ones((BLOCK_SECONDS, 1), "f4")
    edges = BLOCK_SECONDS * np.arange(count + 1.0)
    video = VideoFeatures(edges, edges[:-1], same[[0] * count], 0 * edges[1:])
    zeros = 0 * movement
    signals = [movement, zeros if descent is None else descent, zeros, *[zeros + 0.5] * 2]
    signals, times = np.reshape(signals, (len(signals), count, -1)), np.arange(BLOCK_SECONDS) + 0.5
    blocks = [Block(n, Signals(*signals[:, n]), edges[n] + times, same, same) for n in range(count)]
    return Take(video, blocks)


def made_cases(types, count=90):
    """(spans, traits, true spans). Something plainly comes and goes, once or thrice, or someone
    does."""
    random = np.random.default_rng(0)
    for number in range(count):
        seconds = int(random.choice([30, 60, 120]))
        times = 1 if number % 4 else 3
        part, truths = seconds / times, []
        for earliest in part * np.arange(times):
            length = np.exp(random.uniform(np.log(1.5), np.log(0.75 * part)))
            start = earliest + random.uniform(1, part - length - 1)
            truths.append((start, start + length))
        shown = during(seconds, *truths)
        noise = np.interp(
            np.arange(len(shown)) / 4, np.arange(seconds), random.normal(size=seconds)
        )
        fit, someone = random.uniform(0.035, 0.09) * shown + 0.002 * noise, None
        if number % 3 == 0:  # the place that the sentence names fits all along
            fit, someone = 0.05 + fit / 6, shown
        event = types["thing" if number % 5 else "movement"]
        spans = TakeSpans(take_of(0.02 * shown), event, Curves(fit, someone, None))
        yield spans, event.traits, truths
