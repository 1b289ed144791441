"""Scoring the whole list of matches against every labelled occurrence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.sentence import plain_sentence
from vidwhen.core.spans import Span, iou
from vidwhen.datasets.labels import Example
from vidwhen.evaluation.intervals import ratio_intervals
from vidwhen.evaluation.metrics import Answers, Conventions

LEVEL = 0.5
"""The IoU at which a match has found an occurrence."""

LABELLED, LISTED, RIGHT = 0, 1, 2
"""The columns of a query's counts."""

_TILE_LENGTHS = 12
_MOST_SENTENCES = 40


def list_report(
    examples: Sequence[Example],
    answers: Answers,
    conventions: Conventions,
    min_score: float,
    blind: Mapping[str, Answers],
) -> dict[str, Any]:
    """Occurrences are pooled over all queries, so each counts the same."""
    counts = count_matches(examples, answers, conventions, min_score)
    guessed = {
        name: count_matches(examples, guess, conventions, 0) for name, guess in blind.items()
    }
    guessed |= _best_tiling(examples, conventions)
    labelled, listed, right = counts.T
    ratios = {
        "precision": (100 * right, listed),
        "recall": (100 * right, labelled),
        "F1": (200 * right, labelled + listed),
        "count_error": (np.abs(listed - labelled), np.ones(len(counts))),
    }
    report = summarise_counts(counts) | {
        "min_score": min_score,
        "intervals": ratio_intervals(ratios, [example.video for example in examples]),
        "blind": {name: summarise_counts(guess) for name, guess in guessed.items()},
    }
    by_sentence = defaultdict[str, list[int]](list)
    for number, example in enumerate(examples):
        by_sentence[plain_sentence(example.text)].append(number)
    if 1 < len(by_sentence) <= _MOST_SENTENCES:
        report["sentences"] = {
            examples[numbers[0]].text: summarise_counts(counts[numbers])
            for numbers in by_sentence.values()
        }
    return report


def summarise_counts(counts: Floats) -> dict[str, Any]:
    labelled, listed, right = counts.sum(axis=0).astype(int).tolist()
    metrics = {
        "precision": 100 * right / max(listed, 1),
        "recall": 100 * right / max(labelled, 1),
        "F1": 200 * right / max(labelled + listed, 1),
        "count_error": float(np.abs(counts[:, LISTED] - counts[:, LABELLED]).mean()),
    }
    totals = {"labelled": labelled, "listed": listed, "right": right}
    return totals | {"metrics": {name: round(value, 2) for name, value in metrics.items()}}


def count_matches(
    examples: Sequence[Example],
    answers: Answers,
    conventions: Conventions,
    min_score: float,
) -> Floats:
    """[queries, 3]. An occurrence is found once: a second match on it is a false alarm."""
    truths = [conventions.truths(example) for example in examples]
    listed = [[(m.start, m.end) for m in moments if m.score >= min_score] for moments in answers]
    sizes = np.array([[len(row) for row in spans] for spans in (truths, listed)])
    counts = np.column_stack([*sizes, np.zeros(len(examples))])

    # With one span on either side there is nothing to pair off, and all such queries go at once.
    simple = np.flatnonzero(sizes.min(axis=0) == 1).tolist()
    pairs = [(*a, *b) for n in simple for a in truths[n] for b in listed[n]]
    if pairs:
        both = np.array(pairs)
        hits = conventions.reaches(iou(both[:, :2], both[:, 2:]), LEVEL)
        counts[np.repeat(simple, sizes.prod(axis=0)[simple])[hits], RIGHT] = 1
    for number in np.flatnonzero(sizes.min(axis=0) > 1):
        counts[number, RIGHT] = _pair_off(truths[number], listed[number], conventions)
    return counts


def _pair_off(truths: list[Span], listed: list[Span], conventions: Conventions) -> int:
    """How many matches find an occurrence, when the closest pairs are taken first."""
    true, given = np.array(sorted(truths)), np.array(listed)
    # At half an overlap, an occurrence starts at most the match's own length before it.
    firsts = np.searchsorted(true[:, 0], 2 * given[:, 0] - given[:, 1] - 1e-6)
    sizes = np.searchsorted(true[:, 0], given[:, 1]) - firsts
    ours = np.repeat(np.arange(len(given)), sizes)
    theirs = np.arange(len(ours)) + np.repeat(firsts - np.cumsum(sizes) + sizes, sizes)
    overlaps = iou(given[ours], true[theirs])
    close = np.flatnonzero(conventions.reaches(overlaps, LEVEL))
    close = close[np.argsort(-overlaps[close], kind="stable")]
    used, found = set[int](), set[int]()
    for match, truth in zip(ours[close].tolist(), theirs[close].tolist(), strict=True):
        if match not in used and truth not in found:
            used.add(match)
            found.add(truth)
    return len(found)


def _best_tiling(examples: Sequence[Example], conventions: Conventions) -> dict[str, Floats]:
    """The counts of cutting every video into windows of one length, and listing them all."""
    if not all(example.duration for example in examples):
        return {}
    durations = np.array([example.duration for example in examples], np.float64)
    truths = [conventions.truths(example) for example in examples]
    labelled = np.array([len(occurrences) for occurrences in truths])
    spans = np.array([span for occurrences in truths for span in occurrences])
    owners = np.repeat(np.arange(len(truths)), labelled)

    def counts(length: float) -> Floats:
        tiles = np.floor(spans.mean(axis=1) / length)  # no other can overlap it by more than half
        windows = np.minimum(np.column_stack([tiles, tiles + 1]) * length, durations[owners, None])
        hits = conventions.reaches(iou(spans, windows), LEVEL)
        finders = np.unique(tiles[hits].astype(np.int64) * len(truths) + owners[hits]) % len(truths)
        right = np.bincount(finders, minlength=len(truths))
        return np.column_stack([labelled, np.ceil(durations / length), right])

    lengths = np.quantile(spans[:, 1] - spans[:, 0], np.linspace(0, 1, _TILE_LENGTHS))
    tried = {f"every {n:g} s": counts(n) for n in np.unique(lengths.round().clip(1)).tolist()}
    best = max(tried, key=lambda name: summarise_counts(tried[name])["metrics"]["F1"])
    return {best: tried[best]}
