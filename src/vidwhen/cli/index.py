"""Add files and folders to the library, or bring them up to date."""

import argparse
import json
import os
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING

from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json, show_progress, tell
from vidwhen.core.errors import VidwhenError

if TYPE_CHECKING:
    from vidwhen.library.indexing.indexer import IndexReport


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", type=arguments.path, nargs="+", help="folders are gone through")
    arguments.add_library(parser)
    arguments.add_speech(parser)
    add("--watch", action="store_true", help="keep running, and index files as they arrive")
    arguments.add_ray(parser)
    arguments.add_encoding(parser, default="the library's")
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from vidwhen.library.db.store import Store
    from vidwhen.library.indexing.indexer import IndexOptions, index
    from vidwhen.library.indexing.watch import watch

    if not any(map(os.path.exists, options.paths)):
        raise VidwhenError(
            f"{options.paths[0]}: no such file or folder. Check the path, and its drive."
        )
    settings = IndexOptions(options.quality, options.speech, options.ray, options.encoder)
    with closing(Store(arguments.library(options), create=True)) as store:
        if options.watch:
            tell("watching for new files. Ctrl-C stops it.")
            for report in watch(store, options.paths, settings, show_progress):
                _warn_of_failures(report)
                print(json.dumps(asdict(report)) if options.json else _summary(report), flush=True)
        report = index(store, options.paths, settings, show_progress)
    _warn_of_failures(report)
    if options.json:
        print_json(asdict(report))
    else:
        print(_summary(report))
    return 2 if report.failed and not (report.indexed or report.unchanged) else 0


def _warn_of_failures(report: "IndexReport") -> None:
    for failure in report.failed:
        tell(f"skipped: {failure['error']}")


def _summary(report: "IndexReport") -> str:
    text = f"Indexed {report.indexed}, unchanged {report.unchanged}, failed {len(report.failed)}."
    if report.ignored:
        text += f" Passed over {report.ignored} that are hidden or not named like recordings."
    return text
