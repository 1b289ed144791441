"""Answers that never look at the video or the sentence. A result has to beat them to count."""

import itertools
from collections.abc import Sequence

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.spans import Span, iou
from vidwhen.datasets.labels import Example
from vidwhen.evaluation.metrics import Answer, Conventions

_GRID_STEPS = 30


def blind_answers(
    examples: Sequence[Example], conventions: Conventions
) -> dict[str, list[list[Answer]]]:
    """By name. The best windows are picked on these very labels, which flatters them."""

    def answer(window: Span, scales: Floats) -> list[list[Answer]]:
        return [[Answer(window[0] * scale, window[1] * scale, 1.0)] for scale in scales.tolist()]

    truths = [conventions.truths(example) for example in examples]
    spans = np.array([span for truth in truths for span in truth])
    owners = np.repeat(np.arange(len(truths)), [len(truth) for truth in truths])

    def best_window(grid: Floats, scales: Floats) -> Span:
        starts, ends = np.ascontiguousarray((spans / scales[owners, None]).T)

        def hits(window: Span) -> int:
            # Only a span that holds the window's middle can overlap it by half.
            middle = sum(window) / 2
            near = np.flatnonzero((starts <= middle + 1e-6) & (ends >= middle - 1e-6))
            overlaps = iou(np.array([starts[near], ends[near]]).T, window)
            hit = owners[near[conventions.reaches(overlaps, 0.5)]]
            return int(np.count_nonzero(np.diff(hit, prepend=-1)))

        return max(itertools.combinations(grid.tolist(), 2), key=hits)

    ones = np.ones(len(examples))
    seconds = np.unique(np.round(np.quantile(spans, np.linspace(0, 1, _GRID_STEPS + 1))))
    window = best_window(np.union1d(seconds, [0, 1]), ones)
    answers = {f"always {window[0]:g}-{window[1]:g} s": answer(window, ones)}
    if all(durations := [example.duration for example in examples]):
        lengths = np.array(durations, np.float64)
        window = best_window(np.linspace(0, 1, 21), lengths)
        answers[f"always {100 * window[0]:.0f}-{window[1]:.0%} of the video"] = answer(
            window, lengths
        )
        answers["the whole video"] = answer((0, 1), lengths)
    return answers
