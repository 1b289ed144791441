"""Does a localizer look at the video and read the sentence? Spoil each, and see what it loses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment, Span
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.evaluation.metrics import Conventions, score_queries
from vidwhen.evaluation.report import intervals, percentages
from vidwhen.features.sources import FeatureSource, for_each_labelled_video
from vidwhen.localize.base import Localizer, Locate
from vidwhen.text.tagging import NOUN, VERB, Tagged, find_tagger, only, tag_sentences

RARE_BELOW = 10
METRIC = "R1@0.5"
PLAIN, SWAPPED, NOUNS, VERBS = "as given", "another sentence", "nouns only", "verbs only"
SHUFFLED, MOVED = "frames shuffled", "moment moved"
_SHOWN = ("R1@0.3", "R1@0.5", "R1@0.7", "mIoU")


def bias_report(
    examples: Sequence[Example],
    source: FeatureSource,
    localizer: Localizer,
    conventions: Conventions,
    trained_on: Mapping[str, int] | None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """`trained_on` counts the training sentences. Without it, words are counted in `examples`."""
    texts = [example.text for example in examples]
    counted, tagger = trained_on or Counter(texts), find_tagger()
    tags = tag_sentences([*texts, *counted], tagger, progress) if tagger else {}
    wordings = {PLAIN: texts, SWAPPED: swapped(examples)}
    if tags:
        for name, kind in ((NOUNS, NOUN), (VERBS, VERB)):
            wordings[name] = [only(kind, text, tags[text]) for text in texts]

    answers: dict[str, dict[int, list[Moment]]] = {
        name: {} for name in (*wordings, SHUFFLED, MOVED)
    }
    moved = list(examples)

    def ask(trial: str, number: int, locate: Locate, text: str) -> None:
        (best,) = locate(text, 1)
        span = round(best.start, 6), round(best.end, 6)  # as a search gives it
        answers[trial][number] = [Moment(examples[number].video, *span, best.score)]

    def try_all(video: VideoFeatures, numbers: list[int]) -> None:
        random = np.random.default_rng(numbers[0])
        intact = localizer.prepare(video)
        shuffled = localizer.prepare(
            reorder(video, random.permutation(len(video.times)), video.edges)
        )
        for number in numbers:
            for trial, worded in wordings.items():
                ask(trial, number, intact, worded[number])
            ask(SHUFFLED, number, shuffled, texts[number])
            rolled, spans = move_moment(video, conventions.truths(examples[number]), random)
            moved[number] = replace(examples[number], spans=spans, duration=None)
            ask(MOVED, number, localizer.prepare(rolled), texts[number])

    for_each_labelled_video(examples, source, try_all, "Probing", progress)
    scores = {}
    for trial, by_number in answers.items():
        truths = moved if trial == MOVED else examples
        every = score_queries(truths, [by_number[n] for n in range(len(examples))], conventions)
        scores[trial] = {name: every[name] for name in _SHOWN}
    changes = {trial: metrics[METRIC] - scores[PLAIN][METRIC] for trial, metrics in scores.items()}
    bounds = intervals(changes, [example.video for example in examples])
    report: dict[str, Any] = {
        "trials": {
            trial: {"metrics": percentages(metrics), "change": percentages(changes)[trial]}
            | {"interval": bounds and bounds[trial]}
            for trial, metrics in scores.items()
        },
        "tagger": tagger and tagger.name,
    }
    if tags:
        rare = find_rare(texts, counted, tags)
        report["words_counted_in"] = "training" if trained_on else "these labels"
        for name, chosen in (("rare", rare), ("common", ~rare)):
            part = {metric: values[chosen] for metric, values in scores[PLAIN].items()}
            metrics = percentages(part) if chosen.any() else None
            report[name] = {"queries": int(chosen.sum()), "metrics": metrics}
    return report


def find_rare(
    texts: Sequence[str], counted: Mapping[str, int], tags: Mapping[str, Tagged]
) -> NDArray[np.bool_]:
    """Whether each sentence has a noun or verb whose lemma `counted` has under 10 times."""
    counts: Counter[str] = Counter()
    for sentence, times in counted.items():
        for lemma in tags[sentence].lemmas_of(NOUN, VERB):
            counts[lemma] += times
    key_words = (tags[text].lemmas_of(NOUN, VERB) for text in texts)
    return np.array([any(counts[lemma] < RARE_BELOW for lemma in lemmas) for lemmas in key_words])


def swapped(examples: Sequence[Example]) -> list[str]:
    """For each example, a different sentence, and of another video where there is one."""
    random, texts = np.random.default_rng(0), []
    for example in examples:
        drawn = (examples[n] for n in random.integers(len(examples), size=20))
        other = max(drawn, key=lambda e: (e.text != example.text, e.video != example.video))
        texts.append(other.text)
    return texts


def reorder(
    video: VideoFeatures, order: NDArray[np.intp], edges: NDArray[np.float64]
) -> VideoFeatures:
    return VideoFeatures(edges, edges[:-1], video.vectors[order], video.cuts[order])


def move_moment(
    video: VideoFeatures, spans: Sequence[Span], random: np.random.Generator
) -> tuple[VideoFeatures, tuple[Span, ...]]:
    """The video begun at another point and wrapped round, with no true span split."""
    starts, (first, last) = video.edges[:-1], video.edges[[0, -1]]
    splits = np.any([(start < starts) & (starts < end) for start, end in spans], axis=0)
    options = np.flatnonzero(~splits & (starts > first))
    if not len(options):
        return video, tuple(spans)
    segment = random.choice(options)
    order = np.roll(np.arange(len(starts)), -segment)
    edges = first + np.concatenate([[0], np.cumsum(np.diff(video.edges)[order])])
    shifts = [(first if start >= starts[segment] else last) - starts[segment] for start, _ in spans]
    placed = zip(spans, shifts, strict=True)
    return reorder(video, order, edges), tuple((s + by, min(e, last) + by) for (s, e), by in placed)
