"""Scoring only a stretch of each video, as if the video were no more than that."""

import math
from collections.abc import Sequence
from dataclasses import replace

from vidwhen.core.errors import VidwhenError
from vidwhen.core.spans import Span
from vidwhen.core.timeparse import format_time
from vidwhen.datasets.labels import Example, Labels
from vidwhen.evaluation.metrics import Answer, Answers

WHOLE = (0.0, math.inf)


def labels_within(labels: Labels, stretch: Span) -> Labels:
    """With the spans whose middles lie in the stretch, and without queries that then have none."""
    kept = [
        replace(example, spans=spans)
        for example in labels.examples
        if (spans := tuple(span for span in example.spans if _lies_in(span, stretch)))
    ]
    if not kept:
        end = "the end" if math.isinf(stretch[1]) else format_time(stretch[1])
        raise VidwhenError(
            f"{labels.path}: has no label from {format_time(stretch[0])} to {end}. "
            "Check --from and --to."
        )
    return replace(labels, examples=kept)


def cut_examples(examples: Sequence[Example], stretch: Span) -> list[Example]:
    """Timed from the stretch's start, so that blind guesses fall within it."""
    return [
        replace(
            example,
            spans=tuple(_cut(span, stretch) for span in example.spans),
            duration=example.duration and max(_cut((0, example.duration), stretch)[1], 1e-3),
        )
        for example in examples
    ]


def cut_answers(answers: Answers, stretch: Span) -> list[list[Answer]]:
    return [
        [
            Answer(*_cut((moment.start, moment.end), stretch), moment.score)
            for moment in moments
            if _lies_in((moment.start, moment.end), stretch)
        ]
        for moments in answers
    ]


def _lies_in(span: Span, stretch: Span) -> bool:
    return stretch[0] <= (span[0] + span[1]) / 2 < stretch[1]


def _cut(span: Span, stretch: Span) -> Span:
    return max(span[0] - stretch[0], 0), min(span[1], stretch[1]) - stretch[0]
