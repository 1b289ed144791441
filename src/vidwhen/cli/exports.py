"""The export flags that `find` and `search` share."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from vidwhen.cli import arguments
from vidwhen.cli.terminal import show_progress, tell
from vidwhen.core.spans import Moment

if TYPE_CHECKING:
    from vidwhen.exports.write import ExportOptions

_FORMATS = "otio, fcpxml, xml (Premiere), edl, vtt, csv, json, or mp4 for a supercut"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, path = parser.add_argument_group("exports").add_argument, arguments.path
    add("--export", metavar="FILE", type=path, action="append", default=[], help=_FORMATS)
    add("--clips", metavar="DIR", type=path, help="cut each moment to a file of its own")
    add("--copy", action="store_true", help="copy clips without encoding, from a key frame")
    add("--pad", metavar="TIME", type=arguments.time, default=0, help="add this at both ends")
    add("--matches-only", action="store_true", help="leave guesses out of exports")
    add("--originals", metavar="DIR", type=path, help="point a timeline at these, not at proxies")
    add("--overwrite", action="store_true", help="replace files that exist")


def check(options: argparse.Namespace) -> None:
    if options.export or options.clips:
        from vidwhen.exports.write import check_request

        check_request(options.export, options.clips, _settings(options))


def write(
    options: argparse.Namespace, answers: Sequence[tuple[str, Sequence[Moment]]]
) -> dict[str, list[str]]:
    """Returns what to add to the JSON."""
    if not (options.export or options.clips):
        return {}
    from vidwhen.exports.edit import ExportItem
    from vidwhen.exports.write import Exporter

    every = (ExportItem(moment, text) for text, moments in answers for moment in moments)
    if not (items := [item for item in every if item.moment.found or not options.matches_only]):
        tell("there are no moments to export, so nothing was written.")
        return {"written": []}
    exporter, written = Exporter(items, _settings(options), show_progress), []
    if options.clips:
        written += exporter.write_clips(options.clips)
        tell(f"wrote {len(written)} clips to {options.clips}")
    for target in dict.fromkeys(options.export):
        exporter.write_file(target)
        written.append(target)
        tell(f"wrote {target}")
    return {"written": list(map(str, written))}


def _settings(options: argparse.Namespace) -> "ExportOptions":
    from vidwhen.exports.write import ExportOptions

    return ExportOptions(options.pad, options.copy, options.originals, options.overwrite)
