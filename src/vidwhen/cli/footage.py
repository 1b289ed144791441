"""What `count` and `events` share: which footage is meant, and the files to write."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import vidwhen
from vidwhen.cli import arguments
from vidwhen.cli.terminal import show_progress
from vidwhen.core.errors import VidwhenError


def add_arguments(parser: argparse.ArgumentParser, exports: str, formats: Sequence[str]) -> None:
    add, when = parser.add_argument, arguments.when
    add(
        "--since", metavar="WHEN", type=when, help='recorded from "2026-03-01 14:30", or each 14:30'
    )
    add("--until", metavar="WHEN", type=when, help="recorded up to that time, or that day's end")
    arguments.add_recorded_at(parser)
    add("--library", metavar="DIR", type=arguments.path, help="take the videos from this library")
    add("--encoder", metavar="NAME", help="another SigLIP checkpoint: a name or a folder")
    add("--export", metavar="FILE", type=arguments.path, action="append", default=[], help=exports)
    add("--format", type=str.lower, choices=formats, help="another kind of table")
    add("--overwrite", action="store_true", help="replace exports that exist")
    add("--sheet", metavar="FILE", type=arguments.path, help="a crop of each, as PNG or JPEG")
    arguments.add_json(parser)


@contextmanager
def chosen(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The arguments that `vidwhen.count` and `vidwhen.events` share."""
    names = ("since", "until", "recorded_at", "encoder")
    shared = {name: getattr(options, name) for name in names} | {"progress": show_progress}
    if options.path and not options.library:
        yield shared | {"path": options.path}
        return
    with vidwhen.Library(options.library, progress=show_progress) as library:
        yield shared | {"path": library, "folder": options.path}


def check_outputs(options: argparse.Namespace, *others: Path | None) -> None:
    if options.format and not options.export:
        raise VidwhenError("--format is that of a table. Add --export FILE.")
    targets = [path for path in (*options.export, options.sheet, *others) if path]
    if twice := next((path for path in targets if targets.count(path) > 1), None):
        raise VidwhenError(f"{twice}: is named twice. Give each output a name of its own.")
