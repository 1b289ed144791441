"""Add files and folders to the library, or bring them up to date."""

import argparse
import json
import os
from typing import Any

import vidwhen
from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json, show_progress, tell
from vidwhen.core.errors import VidwhenError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", type=arguments.path, nargs="+", help="folders are gone through")
    arguments.add_library(parser)
    arguments.add_reading(parser)
    add("--watch", action="store_true", help="keep running, and index files as they arrive")
    add("--refresh", action="store_true", help="renew what `status` counts as outdated")
    arguments.add_recorded_at(parser)
    arguments.add_ray(parser)
    arguments.add_encoder(parser, default="the library's")
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    if not any(map(os.path.exists, options.paths)):
        raise VidwhenError(
            f"{options.paths[0]}: no such file or folder. Check the path, and its drive."
        )
    names = ("quality", "ray", "refresh", "recorded_at", *arguments.READING)
    given = {name: getattr(options, name) for name in names}
    with vidwhen.Library(
        options.library, encoder=options.encoder, progress=show_progress
    ) as library:
        if options.watch:
            passes = library.watch(options.paths, **given)
            tell("watching for new files. Ctrl-C stops it.")
            for report in passes:
                _warn_of_failures(report)
                print(json.dumps(report) if options.json else _summary(report), flush=True)
        report = library.index(options.paths, **given)
    _warn_of_failures(report)
    if options.json:
        print_json(report)
    else:
        print(_summary(report))
    return 2 if report["failed"] and not (report["indexed"] or report["unchanged"]) else 0


def _warn_of_failures(report: dict[str, Any]) -> None:
    for failure in report["failed"]:
        tell(f"skipped: {failure['error']}")


def _summary(report: dict[str, Any]) -> str:
    failed = len(report["failed"])
    text = f"Indexed {report['indexed']}, unchanged {report['unchanged']}, failed {failed}."
    if report["ignored"]:
        from vidwhen.library.indexing.scan import REASONS

        counts = sorted(report["passed_over"].items())
        reasons = "; ".join(f"{REASONS[reason]}: {count}" for reason, count in counts)
        text += f"\nPassed over {report['ignored']} ({reasons})."
    return text
