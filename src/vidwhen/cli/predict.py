"""Answer every sentence in a label file, and save the answers."""

import argparse
import math
from pathlib import Path

from vidwhen.cli import arguments
from vidwhen.cli.labels import add_skip_bad_rows
from vidwhen.cli.terminal import show_progress, tell
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import check_output
from vidwhen.core.spans import MATCH_SCORE, Span
from vidwhen.datasets.queries import TABLE
from vidwhen.datasets.read import read_labels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", metavar="LABELS", type=Path, help="a table with video and text columns")
    add("--out", metavar="FILE", type=Path, required=True, help="JSON Lines; replaced if it exists")
    add_scope(parser)
    add_skip_bad_rows(parser)
    arguments.add_verify(parser)
    arguments.add_model(parser)
    arguments.add_features(parser)
    arguments.add_encoder(parser)


def add_scope(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--from", metavar="TIME", dest="start", type=arguments.time, default=0, help="e.g. 1:30")
    add("--to", metavar="TIME", dest="end", type=arguments.time, help="of each video, e.g. 150")
    add(
        "--min-score",
        metavar="S",
        type=arguments.share,
        default=MATCH_SCORE,
        help="the line between match and guess (%(default)s)",
    )


def stretch_of(options: argparse.Namespace) -> Span:
    end = math.inf if options.end is None else options.end
    if end <= options.start:
        raise VidwhenError("--to must be later than --from.")
    return options.start, end


def run(options: argparse.Namespace) -> int:
    from vidwhen.evaluation.metrics import MOMENTS_SCORED
    from vidwhen.evaluation.predictions import write_predictions
    from vidwhen.search.batch import answer_examples
    from vidwhen.search.options import for_labels

    stretch = stretch_of(options)
    labels = read_labels(
        options.labels, timed=False, split=options.split, skip_bad_rows=options.skip_bad_rows
    )
    media = (
        [options.features] if options.features else map(labels.require_video_file, labels.examples)
    )
    check_output(options.out, [labels.path, *media])
    job = for_labels(arguments.model_options(options), labels, show_progress)
    min_score = options.min_score if labels.kind == TABLE else None
    asked = {"verify": options.verify, "min_score": min_score, "stretch": stretch}
    answers = answer_examples(*job, MOMENTS_SCORED, show_progress, subtitles=True, **asked)
    write_predictions(options.out, labels.examples, answers)
    tell(f"wrote {len(labels.examples)} predictions to {options.out}")
    return 0
