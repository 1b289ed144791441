"""Answer every sentence in a label file, and save the answers."""

import argparse
from pathlib import Path

from vidwhen.cli import arguments
from vidwhen.cli.terminal import show_progress, tell
from vidwhen.core.files import check_output
from vidwhen.datasets.read import read_labels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", metavar="LABELS", type=Path, help="a table with video and text columns")
    add("--out", metavar="FILE", type=Path, required=True, help="JSON Lines; replaced if it exists")
    arguments.add_verify(parser)
    arguments.add_model(parser)
    arguments.add_features(parser)
    arguments.add_encoding(parser)


def run(options: argparse.Namespace) -> int:
    from vidwhen.evaluation.metrics import MOMENTS_SCORED
    from vidwhen.evaluation.predictions import write_predictions
    from vidwhen.search.batch import answer_examples
    from vidwhen.search.options import for_labels

    labels = read_labels(options.labels, timed=False, split=options.split)
    media = (
        [options.features] if options.features else map(labels.require_video_file, labels.examples)
    )
    check_output(options.out, [labels.path, *media])
    job = for_labels(arguments.model_options(options), labels, show_progress)
    write_predictions(
        options.out,
        labels.examples,
        answer_examples(*job, MOMENTS_SCORED, show_progress, subtitles=True, verify=options.verify),
    )
    tell(f"wrote {len(labels.examples)} predictions to {options.out}")
    return 0
