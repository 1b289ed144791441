"""Score answers against a label table, beside blind guessing."""

import argparse
from functools import cache
from pathlib import Path
from typing import Any

from vidwhen.cli import arguments
from vidwhen.cli.predict import predict
from vidwhen.cli.terminal import print_json, print_table
from vidwhen.core.errors import VidwhenError
from vidwhen.datasets.labels import Labels
from vidwhen.datasets.read import read_labels
from vidwhen.evaluation.metrics import Conventions
from vidwhen.evaluation.predictions import read_predictions
from vidwhen.evaluation.report import evaluate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", metavar="LABELS", type=Path, help="a table of video, start, end and text")
    add("--predictions", metavar="FILE", type=Path, help="score this file; don't search the videos")
    arguments.add_encoding(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    labels = read_labels(options.labels)
    if options.predictions:
        answers = read_predictions(options.predictions, labels)
    else:
        answers = predict(labels, options)
    report = evaluate(labels, answers, _durations(labels), Conventions())
    if options.json:
        print_json(report)
    else:
        _print_report(report)
    return 0


def _durations(labels: Labels) -> list[float | None]:
    """As stated in the labels, or else measured where the video is at hand."""

    @cache
    def measure(video: Path | None) -> float | None:
        from vidwhen.media.probe import probe

        try:
            return probe(video).duration if video else None
        except VidwhenError:
            return None

    return [e.duration or measure(labels.video_file(e)) for e in labels.examples]


def _print_report(report: dict[str, Any]) -> None:
    def row(name: str, metrics: dict[str, float]) -> list[str]:
        return [name, *(f"{value:.1f}" for value in metrics.values())]

    rows = [["", *report["metrics"]], row("result", report["metrics"])]
    if report["intervals"]:
        bounds = (f"{low:.0f}-{high:.0f}" for low, high in report["intervals"].values())
        rows.append(["95% interval", *bounds])
    rows += [row(f"blind: {name}", metrics) for name, metrics in report["blind"].items()]
    print(f"Queries: {report['queries']}. Videos: {report['videos']}. Figures are percent.")
    print_table(rows, left=[0])
