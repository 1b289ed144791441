"""List what happened in front of a camera, with no sentence."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import vidwhen
from vidwhen.cli import arguments, footage
from vidwhen.cli.terminal import print_json, print_table, tell
from vidwhen.core.sentence import printable
from vidwhen.core.timeparse import format_time

if TYPE_CHECKING:
    from vidwhen.api.events import Events


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, path = parser.add_argument, arguments.path
    add(
        "path",
        metavar="PATH",
        type=path,
        nargs="?",
        help="a video or folder (default: the library)",
    )
    add("--one-of", metavar="A,B,C", help="name each event with one of these, or `other`")
    add("--gap", metavar="SECONDS", type=arguments.time, help="join events over shorter pauses (2)")
    add("--teach", metavar="FILE", type=path, help="an exported table with `what` corrected")
    exports = "csv, tsv, xlsx, json, or boris for a BORIS project"
    footage.add_arguments(parser, exports, ("table", "boris", "camtrap-dp"))


def run(options: argparse.Namespace) -> int:
    from vidwhen.api.events import check_export
    from vidwhen.counting import tables

    footage.check_outputs(options)
    inputs = list(filter(None, [options.path, options.teach]))
    for path in options.export:
        check_export(path, options.format, options.overwrite, inputs)
    if options.sheet:
        tables.check_target(options.sheet, tables.PICTURES, True, inputs)
    with footage.chosen(options) as shared:
        shared |= {} if options.gap is None else {"gap": options.gap}
        events = vidwhen.events(one_of=options.one_of, teach=options.teach, **shared)
    for path in options.export:
        events.export(path, format=options.format, overwrite=options.overwrite)
    if options.sheet:
        events.sheet(options.sheet)
    written = list(filter(None, [*options.export, options.sheet]))
    if options.json:
        print_json(events.to_json() | {"written": list(map(str, written))})
    else:
        _print(events, options.path, bool(options.one_of))
    for path in written:
        tell(f"wrote {path}")
    return 0


def _print(events: "Events", root: Path | None, runner_up: bool) -> None:
    def name(video: str) -> str:
        within = root and root.is_dir() and Path(video).is_relative_to(root)
        return str(Path(video).relative_to(root)) if root and within else video

    if not events:
        print("Nothing happens.")
    else:
        columns = {
            "recorded": [(event.recorded_at or "")[:19].replace("T", " ") for event in events],
            "start": [format_time(event.start) for event in events],
            "end": [format_time(event.end) for event in events],
            "what": [event.what for event in events],
            "runner-up": [(event.runner_up or "") * runner_up for event in events],
            "most at once": [str(event.most_at_once) for event in events],
            "video": [name(event.video) * (Path(event.video) != root) for event in events],
        }
        shown = {title: cells for title, cells in columns.items() if any(cells)}
        words = [
            n for n, title in enumerate(shown) if title not in ("start", "end", "most at once")
        ]
        print_table([list(shown), *zip(*shown.values(), strict=True)], left=words)
    if events.empty and not (root and root.is_file()):
        print(f"Empty videos ({len(events.empty):,}):")
        for video in events.empty:
            print(printable(f"  {name(video)}"))
