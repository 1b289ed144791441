"""Answer every sentence in a label table, and save the answers."""

import argparse
from pathlib import Path

from vidwhen.cli import arguments
from vidwhen.cli.terminal import show_progress, tell
from vidwhen.core.files import check_output
from vidwhen.core.spans import Moment
from vidwhen.datasets.labels import Labels
from vidwhen.datasets.read import read_labels
from vidwhen.evaluation.metrics import MOMENTS_SCORED
from vidwhen.evaluation.predictions import write_predictions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", metavar="LABELS", type=Path, help="a table with video and text columns")
    add("--out", metavar="FILE", type=Path, required=True, help="JSON Lines; replaced if it exists")
    arguments.add_encoding(parser)


def run(options: argparse.Namespace) -> int:
    labels = read_labels(options.labels, timed=False)
    check_output(options.out, [labels.path, *map(labels.require_video_file, labels.examples)])
    write_predictions(options.out, labels.examples, predict(labels, options))
    tell(f"wrote {len(labels.examples)} predictions to {options.out}")
    return 0


def predict(labels: Labels, options: argparse.Namespace) -> list[list[Moment]]:
    from vidwhen.localize.batch import answer_labels
    from vidwhen.localize.search import Options

    settings = Options(MOMENTS_SCORED, options.quality, options.encoder)
    return answer_labels(labels, settings, show_progress)
