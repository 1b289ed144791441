"""The export flags that `find` and `search` share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from vidwhen import Moment, export
from vidwhen.cli import arguments
from vidwhen.cli.terminal import show_progress, tell
from vidwhen.exports.editors import EDITORS

_FORMATS = "otio, fcpxml, xml (Premiere), edl, vtt, csv, json, or mp4 for a supercut"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, path = parser.add_argument_group("exports").add_argument, arguments.path
    add("--export", metavar="FILE", type=path, action="append", default=[], help=_FORMATS)
    add("--clips", metavar="DIR", type=path, help="cut each moment to a file of its own")
    add("--copy", action="store_true", help="copy clips without encoding, from a key frame")
    add("--pad", metavar="TIME", type=arguments.time, default=0, help="add this at both ends")
    add("--matches-only", action="store_true", help="leave guesses out of exports")
    add("--originals", metavar="DIR", type=path, help="point a timeline at these, not at proxies")
    add("--editor", choices=EDITORS, help="write FCPXML and OTIO as this editor needs them")
    add("--overwrite", action="store_true", help="replace files that exist")


def check(options: argparse.Namespace) -> None:
    """Before any work."""
    if options.export or options.clips:
        _export(options, [])


def write(
    options: argparse.Namespace, answers: Sequence[tuple[str, Sequence[Moment]]]
) -> dict[str, list[str]]:
    """Returns what to add to the JSON."""
    if not (options.export or options.clips):
        return {}
    every = ((text, moment) for text, moments in answers for moment in moments)
    written = _export(
        options, [pair for pair in every if pair[1].found or not options.matches_only]
    )
    files = [path for path in written if path in options.export]
    if not written:
        tell("there are no moments to export, so nothing was written.")
    elif options.clips:
        tell(f"wrote {len(written) - len(files)} clips to {options.clips}")
    for path in files:
        tell(f"wrote {path}")
    return {"written": list(map(str, written))}


def _export(options: argparse.Namespace, moments: list[tuple[str, Moment]]) -> list[Path]:
    names = ("clips", "pad", "copy", "originals", "editor", "overwrite")
    given = {name: getattr(options, name) for name in names}
    return export(moments, options.export, **given, progress=show_progress)
