"""Score answers against labels, beside blind guessing."""

import argparse
import gc
from collections import Counter
from pathlib import Path
from typing import Any

from vidwhen.cli import arguments, scores
from vidwhen.cli.labels import add_skip_bad_rows
from vidwhen.cli.predict import add_scope, stretch_of
from vidwhen.cli.terminal import print_json, show_progress
from vidwhen.core.errors import VidwhenError
from vidwhen.datasets.queries import TABLE, as_queries
from vidwhen.datasets.read import read_labels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", metavar="LABELS", type=Path, help="a label table, or a benchmark's own file")
    add("--predictions", metavar="FILE", type=Path, help="score this file; don't search the videos")
    add("--compare", metavar="FILE", type=Path, help="other predictions, compared query by query")
    add("--bias", action="store_true", help="test whether the video and the sentence are used")
    add("--trained-on", metavar="LABELS", type=Path, help="where --bias counts rare words")
    add("--tie", choices=(">=", ">"), default=">=", help="how IoU meets a threshold (%(default)s)")
    add("--no-clamp", action="store_true", help="let labels run past the end of the video")
    add("--nms", metavar="IOU", type=arguments.share, help="first drop answers that overlap more")
    add_skip_bad_rows(parser)
    add_scope(parser)
    arguments.add_verify(parser)
    arguments.add_model(parser)
    arguments.add_features(parser)
    arguments.add_encoder(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    # Predictions make millions of objects and no cycles, and collecting doubles the time.
    was_collecting = gc.isenabled()
    if options.predictions:
        gc.disable()
    try:
        report = _evaluate(options)
    finally:
        if was_collecting:
            gc.enable()
    if options.json:
        print_json(report)
    else:
        scores.print_report(report)
    return 0


def _evaluate(options: argparse.Namespace) -> dict[str, Any]:
    from vidwhen.evaluation.metrics import MOMENTS_SCORED, Answers, Conventions
    from vidwhen.evaluation.predictions import read_answers
    from vidwhen.evaluation.report import evaluate
    from vidwhen.evaluation.stretch import WHOLE, cut_answers, cut_examples, labels_within
    from vidwhen.features.durations import with_durations

    if options.predictions and (options.model or options.bias or options.verify):
        raise VidwhenError(
            "--model, --bias and --verify search anew, so they cannot go with --predictions."
        )
    if options.bias and options.verify:
        raise VidwhenError("--bias tests a localizer on altered features. Leave out --verify.")
    if (stretch := stretch_of(options)) != WHOLE and options.bias:
        raise VidwhenError("--bias alters whole videos. Leave out --from and --to.")
    skip = options.skip_bad_rows
    labels = read_labels(options.labels, split=options.split, skip_bad_rows=skip)
    labels.examples = with_durations(labels)
    labels = as_queries(labels if stretch == WHOLE else labels_within(labels, stretch))
    min_score = options.min_score if labels.kind == TABLE else None
    conventions = Conventions(options.tie, not options.no_clamp, options.nms, options.split)
    answers: Answers
    rival = read_answers(options.compare, labels) if options.compare else None
    extras: dict[str, Any] = {"dataset": labels.kind, "skipped": labels.skipped}
    if options.predictions:
        answers = read_answers(options.predictions, labels)
    else:
        from vidwhen.evaluation.bias import bias_report
        from vidwhen.localize.trained.model import TrainedModel
        from vidwhen.search.batch import answer_examples
        from vidwhen.search.options import for_labels

        job = for_labels(arguments.model_options(options), labels, show_progress)
        model = job[2] if isinstance(job[2], TrainedModel) else None
        trained_on = model.training_sentences() if model and options.bias else None
        if options.trained_on:
            training = read_labels(options.trained_on, skip_bad_rows=skip)
            trained_on = Counter(example.text for example in training.examples)
        asked = {"verify": options.verify, "min_score": min_score, "stretch": stretch}
        answers = answer_examples(*job, MOMENTS_SCORED, show_progress, subtitles=True, **asked)
        if model:
            extras["model"] = model.summary()
        if options.bias:
            extras["bias"] = bias_report(*job, conventions, trained_on, show_progress)
    examples = labels.examples
    if stretch != WHOLE:
        examples, answers = cut_examples(examples, stretch), cut_answers(answers, stretch)
        rival = rival and cut_answers(rival, stretch)
        extras["stretch"] = {"from": stretch[0], "to": options.end}
    return evaluate(examples, answers, conventions, rival, min_score=min_score) | extras
