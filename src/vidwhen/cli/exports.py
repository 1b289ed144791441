"""The export flags that `find` and `search` share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from vidwhen import Moment, export
from vidwhen.cli import arguments
from vidwhen.cli.terminal import show_progress, tell
from vidwhen.exports.editors import EDITORS

_FORMATS = "otio, fcpxml, xml (Premiere), edl, vtt, csv, tsv, json, or mp4 for a supercut"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, path = parser.add_argument_group("exports").add_argument, arguments.path
    add("--export", metavar="FILE", type=path, action="append", default=[], help=_FORMATS)
    add("--clips", metavar="DIR", type=path, help="cut each moment to a file of its own")
    add("--copy", action="store_true", help="copy clips without encoding, from a key frame")
    add("--pad", metavar="TIME", type=arguments.time, default=0, help="add this at both ends")
    add("--guesses", action="store_true", help="export the guesses too")
    add("--matches-only", action="store_false", dest="guesses", help="do not (the default)")
    add("--keep-location", action="store_true", help="let clips say where they were shot")
    add("--originals", metavar="DIR", type=path, help="point a timeline at these, not at proxies")
    add("--editor", choices=EDITORS, help="write FCPXML and OTIO as this editor needs them")
    add("--overwrite", action="store_true", help="replace files that exist")


def check(options: argparse.Namespace) -> None:
    """Before any work."""
    if options.export or options.clips:
        _export(options, [])


def write(
    options: argparse.Namespace,
    answers: Sequence[tuple[str, Sequence[Moment]]],
    name: str | None = None,
) -> dict[str, list[str]]:
    """Returns what to add to the JSON."""
    if not (options.export or options.clips):
        return {}
    listed = [(text, moment) for text, moments in answers for moment in moments]
    wanted = [pair for pair in listed if pair[1].found or options.guesses]
    written = _export(options, wanted, name)
    files = [path for path in written if path in options.export]
    if left_out := len(listed) - len(wanted):
        guesses = f"{left_out} {'guess' if left_out == 1 else 'guesses'}"
        tell(f"left {guesses} out of the export. To have guesses too, add --guesses.")
    if not written:
        tell("there are no matches to export, so nothing was written.")
    elif clips := len(written) - len(files):
        tell(f"wrote {clips} {'clip' if clips == 1 else 'clips'} to {options.clips}")
    for path in files:
        tell(f"wrote {path}")
    return {"written": list(map(str, written))}


def _export(
    options: argparse.Namespace, moments: list[tuple[str, Moment]], name: str | None = None
) -> list[Path]:
    flags = ("clips", "pad", "guesses", "copy", "keep_location", "originals", "editor", "overwrite")
    given = {flag: getattr(options, flag) for flag in flags}
    return export(moments, options.export, **given, name=name, progress=show_progress)
