"""Teaching each sentence that is labelled several times as a name, where that helps."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.progress import Progress
from vidwhen.core.sentence import quote
from vidwhen.core.spans import MATCH_SCORE, Span, iou
from vidwhen.datasets.labels import Example
from vidwhen.datasets.splits import cuts_between
from vidwhen.evaluation.lists import count_matches, summarise_counts
from vidwhen.evaluation.metrics import MOMENTS_SCORED, Answer, Answers, Conventions, score_queries
from vidwhen.features.dense import CONTEXT_SECONDS, DENSE, dense_features
from vidwhen.features.sources import FeatureSource
from vidwhen.localize.trained.detector import STEP_SECONDS, Detector, step_edges
from vidwhen.localize.trained.taught import TaughtName, name_key
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.search.batch import answer_examples
from vidwhen.training.detectors import DetectorFitter, Excerpt
from vidwhen.training.neighbourhoods import footage_like

MOST_NAMES = 200
_FOLDS = 5
_NEAR_SECONDS = 60.0  # footage further than this from any label is not learned from
_BESIDE_SECONDS = 2.0  # just outside an occurrence, the name is surely not true
_LEAST_F1, _LEAST_RIGHT = 35.0, 2
_FOR_CLOSE, _TO_BEAT_UNTRAINED = 3.0, 3.0  # gains in overlap that are worth the change
_LEAST_CONTRAST = 0.3


@dataclass(frozen=True)
class Checked:
    """Answers to a name's held-out occurrences, with one query for each video."""

    examples: list[Example]
    answers: Answers

    @cached_property
    def counts(self) -> dict[str, Any]:
        counts = count_matches(self.examples, self.answers, Conventions(), MATCH_SCORE)
        return summarise_counts(counts)

    @property
    def f1(self) -> float:
        return float(self.counts["metrics"]["F1"])

    @cached_property
    def overlap(self) -> float:
        """F1 with each occurrence counted by its IoU, which tells good ends from passable ones."""
        total = 0.0
        for example, answers in zip(self.examples, self.answers, strict=True):
            matches = np.array([(a.start, a.end) for a in answers if a.score >= MATCH_SCORE])
            if len(matches):
                total += sum(iou(matches, span).max() for span in example.spans)
        return 200 * total / int(self.counts["labelled"] + self.counts["listed"])

    @property
    def first_overlap(self) -> float:
        return float(score_queries(self.examples, self.answers, Conventions())["mIoU"].mean())


@dataclass(frozen=True)
class Lesson:
    """How teaching one name went."""

    name: TaughtName
    labels: int
    taught: Checked
    untrained: Checked

    @property
    def helps(self) -> bool:
        ours, theirs = self.taught, self.untrained
        return (
            _is_usable(ours)
            and ours.f1 >= theirs.f1
            and ours.overlap > theirs.overlap + _TO_BEAT_UNTRAINED
            # A detector that lists better must not put a worse answer first.
            and ours.first_overlap > theirs.first_overlap - 0.2
        )

    def to_json(self) -> dict[str, Any]:
        return {"text": self.name.text, "labels": self.labels, "kept": self.helps} | {
            "looks_closely": self.name.close is not None,
            "F1": self.taught.f1,
            "untrained_F1": self.untrained.f1,
        }


def teach_names(
    examples: Sequence[Example],
    validation: Sequence[Example],
    source: FeatureSource,
    scorer: ZeroShotLocalizer,
    progress: Progress,
    say: Callable[[str], None],
) -> list[Lesson]:
    """Of the names that a detector can find. One that `validation` lacks is cross-validated."""
    shared = {example.video for example in examples} & {example.video for example in validation}
    trained, held = _Labelled(examples, shared), _Labelled(validation, shared)
    candidates = sorted(filter(trained.repeats, trained.names), key=trained.count, reverse=True)
    if len(candidates) > MOST_NAMES:
        say(f"Only the {MOST_NAMES} most frequent sentences are tried as names.")
    lessons = []
    for key in candidates[:MOST_NAMES]:
        course = _Course(trained.parts(key), held.parts(key), source, scorer, progress)
        if lesson := course.teach():
            lessons.append(lesson)
            say(
                f"{quote(lesson.name.text)} as a name: F1 {lesson.taught.f1:.0f} against "
                f"{lesson.untrained.f1:.0f} with no training, {'' if lesson.helps else 'not '}kept"
            )
    return lessons


def _is_usable(checked: Checked) -> bool:
    right = min(_LEAST_RIGHT, checked.counts["labelled"])
    return bool(checked.f1 >= _LEAST_F1 and checked.counts["right"] >= right)


@dataclass(frozen=True)
class _Part:
    """A stretch of a video in which every occurrence of a name is labelled."""

    example: Example
    """All of the video's occurrences."""
    span: Span

    @property
    def occurrences(self) -> Floats:
        spans = np.array(self.example.spans)
        return np.asarray(spans[_lie_in(spans.mean(axis=1), self.span)])


def _lie_in(times: Floats, span: Span) -> Any:
    return (span[0] <= times) & (times < span[1])


class _Labelled:
    """Labels by name and by video. The videos in `partly` are known to have others too."""

    def __init__(self, examples: Sequence[Example], partly: set[str]) -> None:
        self.names = defaultdict[str, dict[str, Example]](dict)
        self._spans = defaultdict[str, list[Span]](list)
        self._partly = set(partly)
        for example in examples:
            by_video = self.names[name_key(example.text)]
            first = by_video.get(example.video, example)
            spans = tuple(sorted({*first.spans, *example.spans}))
            by_video[example.video] = replace(first, spans=spans)
            self._spans[example.video] += example.spans
            if _occurs_twice(spans):
                self._partly.add(example.video)

    def count(self, key: str) -> int:
        return sum(len(example.spans) for example in self.names[key].values())

    def repeats(self, key: str) -> bool:
        """Twice in one video, or in three videos."""
        by_video = self.names[key].values()
        return len(by_video) > 2 or any(_occurs_twice(example.spans) for example in by_video)

    def parts(self, key: str) -> list[_Part]:
        """Where things repeat, those before the first label or after the last may have none."""
        parts = []
        for video, example in self.names.get(key, {}).items():
            every, own = np.array(sorted(self._spans[video])), np.array(example.spans)
            first, last = 0.0, math.inf
            if video in self._partly:
                first = max(min(every.min(), own.min() - _BESIDE_SECONDS), 0)
                last = max(every.max(), own.max() + _BESIDE_SECONDS)
            starts = np.maximum(every[:, 0] - _NEAR_SECONDS, first)
            ends = np.minimum(np.maximum.accumulate(every[:, 1]) + _NEAR_SECONDS, last)
            apart = starts[1:] > ends[:-1]
            spans = zip(starts[np.append(True, apart)], ends[np.append(apart, True)], strict=True)
            parts += [_Part(example, (float(start), float(end))) for start, end in spans]
        return parts


def _occurs_twice(spans: Sequence[Span]) -> bool:
    return max(start for start, _ in spans) >= min(end for _, end in spans)


Piece = tuple[int, Span]
"""The number of a part, and a stretch of it."""


class _Course:
    """Fits one name's detectors, and checks each on footage that it was not fitted to."""

    def __init__(
        self,
        trained: list[_Part],
        held: list[_Part],
        source: FeatureSource,
        scorer: ZeroShotLocalizer,
        progress: Progress,
    ) -> None:
        self._source, self._scorer, self._progress = source, scorer, progress
        self._parts, self._trained = [*trained, *held], len(trained)
        self._videos = {p.example.video: source.open(p.example, progress) for p in self._parts}
        self._folds = [[(n, self._parts[n].span) for n in range(len(trained), len(self._parts))]]
        if not held:
            self._folds = _folds(trained)

    def teach(self) -> Lesson | None:
        coarse_excerpts = list(self._excerpts(close=False))
        if not (coarse := self._fit_and_check(coarse_excerpts)):
            return None
        close, best = None, coarse[1]
        repeats = any(_occurs_twice(part.example.spans) for part in self._parts)
        can_decode = not any(video.recording.missing for video in self._videos.values())
        if can_decode and best.overlap < 100 - _FOR_CLOSE and (repeats or _is_usable(best)):
            tried = self._fit_and_check(list(self._excerpts(close=True)))
            if tried and tried[1].overlap > best.overlap + _FOR_CLOSE:
                close, best = tried
        if not (repeats or _is_usable(best)):
            return None
        seen = [
            np.concatenate([coarse_excerpts[n].features.between(*span).vectors for n, span in fold])
            for fold in (self._folds if len(self._folds) > 1 else self._whole_parts())
        ]
        trained = self._parts[: self._trained]
        name = TaughtName(trained[0].example.text, coarse[0], close, footage_like(seen))
        labels = sum(len(part.occurrences) for part in trained)
        return Lesson(name, labels, best, self._untrained(best.examples))

    def _whole_parts(self) -> list[list[Piece]]:
        return [
            [(n, part.span) for n, part in enumerate(self._parts[: self._trained])],
            *self._folds,
        ]

    def _excerpts(self, close: bool) -> Iterator[Excerpt]:
        for part in self._parts:
            video, (start, end) = self._videos[part.example.video], part.span
            if close:
                encoder = self._scorer.encoder
                features = dense_features(
                    video.recording, video.features, part.span, encoder, DENSE, self._progress
                )
            else:
                features = video.features.between(start - CONTEXT_SECONDS, end + CONTEXT_SECONDS)
            yield Excerpt(features, part.span, part.occurrences.tolist())

    def _fit_and_check(self, excerpts: list[Excerpt]) -> tuple[Detector, Checked] | None:
        fitter = DetectorFitter(excerpts[: self._trained])
        occurrences = [part.occurrences for part in self._parts[: self._trained]]
        if not (final := fitter.fit(np.ones(len(fitter.times), bool), occurrences)):
            return None
        held_out, inside, outside = [], [], []
        for fold in self._folds:
            chosen, kept = np.ones(len(fitter.times), bool), list(occurrences)
            for number, span in fold:
                if number < self._trained:
                    chosen &= ~((fitter.owners == number) & _lie_in(fitter.times, span))
                    kept[number] = kept[number][~_lie_in(kept[number].mean(axis=1), span)]
            if not (any(map(len, kept)) and (detector := fitter.fit(chosen, kept))):
                return None
            for number, span in fold:
                levels = detector.levels(features := excerpts[number].features)
                times = step_edges(features)[:-1] + STEP_SECONDS / 2
                truth = np.zeros(len(times), bool)
                for occurrence in excerpts[number].occurrences:
                    truth |= _lie_in(times, occurrence)
                inside.append(levels[_lie_in(times, span) & truth])
                outside.append(levels[_lie_in(times, span) & ~truth])
                held_out.append((number, span, detector, levels))

        # On footage that it has not seen, a detector's levels lie closer together.
        low, high = (
            float(np.mean(own)) if len(own) else 0 for own in map(np.hstack, (outside, inside))
        )
        gain = 1 / float(np.clip(high - low, _LEAST_CONTRAST, 1))
        answers = defaultdict[str, list[Answer]](list)
        for number, span, detector, levels in held_out:
            answers[self._parts[number].example.video] += [
                Answer(found.start, found.end, found.score)
                for found in detector.spans(excerpts[number].features, gain * (levels - low))
                if span[0] <= (found.start + found.end) / 2 < span[1]
            ]
        examples = {self._parts[n].example.video: self._parts[n].example for n, *_ in held_out}
        ranked = [sorted(answers[video], key=lambda answer: -answer.score) for video in examples]
        scaled = replace(final, weights=gain * final.weights, bias=gain * (final.bias - low))
        return scaled, Checked(list(examples.values()), ranked)

    def _untrained(self, examples: list[Example]) -> Checked:
        """Only in the labelled parts, where a match without a label is known to be wrong."""
        numbers = sorted({number for fold in self._folds for number, _ in fold})
        asked = [replace(self._parts[n].example, stretch=self._parts[n].span) for n in numbers]
        found = answer_examples(
            asked, self._source, self._scorer, MOMENTS_SCORED, min_score=MATCH_SCORE
        )
        answers = defaultdict[str, list[Answer]](list)
        for example, moments in zip(asked, found, strict=True):
            answers[example.video] += [Answer(m.start, m.end, m.score) for m in moments]
        ranked = [sorted(answers[e.video], key=lambda answer: -answer.score) for e in examples]
        return Checked(examples, ranked)


def _folds(parts: list[_Part]) -> list[list[Piece]]:
    """Whole videos where there are enough, and otherwise stretches of time between occurrences."""
    videos = list(dict.fromkeys(part.example.video for part in parts))
    if len(videos) >= _FOLDS - 1:
        return [
            [(n, p.span) for n, p in enumerate(parts) if p.example.video in videos[fold::_FOLDS]]
            for fold in range(min(_FOLDS, len(videos)))
        ]
    units: list[list[Piece]] = [[]]
    for number, part in enumerate(parts):
        cuts = cuts_between(part.occurrences.tolist())
        for span in itertools.pairwise([part.span[0], *cuts, part.span[1]]):
            units[-1].append((number, span))
            if len(part.occurrences):  # a part without any goes with the next that has one
                units.append([])
    units[-2:] = [units[-2] + units[-1]]
    groups = np.array_split(np.arange(len(units)), min(_FOLDS, len(units)))
    return [[piece for unit in group for piece in units[unit]] for group in groups]
