"""Say what the library holds."""

import argparse

import vidwhen
from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json, print_table, show_progress
from vidwhen.core.timeparse import format_time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="read all of it, and look for damage")
    arguments.add_library(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    with vidwhen.Library(options.library, progress=show_progress) as library:
        if options.check:
            library.check()
        status = library.status()
    if options.json:
        print_json(
            status | {"library": str(library.folder)} | ({"intact": True} if options.check else {})
        )
        return 0
    rows = [
        ("library", f"{library.folder} ({status['bytes'] / 1e6:.1f} MB)"),
        ("videos", f"{status['videos']}, in {status['files']} files"),
        ("length", format_time(status["seconds"])),
    ]
    advice = {
        "missing": "away or changed. Plug their drive in, index them again, or prune",
        "incomplete": "index them again",
    }
    advice["outdated"] = "they are still searched, and `index --refresh` renews them"
    rows += [(n, f"{status[n]}: {text}" if status[n] else "0") for n, text in advice.items()]
    rows += [("check", "no damage was found")] * options.check
    print_table(rows, left=(0, 1))
    return 0
