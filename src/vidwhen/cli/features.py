"""Save the features of labelled videos as NumPy arrays, for other code."""

import argparse
from pathlib import Path

from vidwhen.cli import arguments
from vidwhen.cli.labels import add_skip_bad_rows
from vidwhen.cli.terminal import show_progress, tell
from vidwhen.datasets.read import read_labels
from vidwhen.features.quality import quality_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", metavar="LABELS", type=Path, nargs="+", help="tables that name the videos")
    add("--out", metavar="DIR", type=Path, required=True, help="a new or empty folder")
    add(
        "--stride", metavar="SECONDS", type=arguments.stride, default=1.0, help="a row (default: 1)"
    )
    add_skip_bad_rows(parser)
    arguments.add_encoder(parser)


def run(options: argparse.Namespace) -> int:
    from vidwhen.features.encoded import open_encoder
    from vidwhen.features.save import check_folder, export_features
    from vidwhen.features.sources import RawVideos, locate_videos

    tables = [
        read_labels(path, timed=False, skip_bad_rows=options.skip_bad_rows)
        for path in options.labels
    ]
    examples = [example for labels in tables for example in locate_videos(labels)]
    spellings = [example.video for labels in tables for example in labels.examples]
    check_folder(options.out)
    encoder = open_encoder(options.encoder, Path(examples[0].video), show_progress)
    source = RawVideos(encoder, quality_named(options.quality))
    count = export_features(examples, spellings, source, options.out, options.stride, show_progress)
    tell(f"wrote the features of {count} videos to {options.out}")
    return 0
