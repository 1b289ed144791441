"""Say what the library holds."""

import argparse

from vidwhen.api.library import Library
from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json, print_table
from vidwhen.core.timeparse import format_time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_library(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    with Library(options.library) as library:
        status = library.status()
    if options.json:
        print_json(status | {"library": str(library.folder)})
        return 0
    rows = [
        ("library", f"{library.folder} ({status['bytes'] / 1e6:.1f} MB)"),
        ("videos", f"{status['videos']}, in {status['files']} files"),
        ("length", format_time(status["seconds"])),
    ]
    advice = {"missing": "plug their drive in, or prune", "incomplete": "index them again"}
    advice["outdated"] = "they are still searched, and `index --refresh` encodes them again"
    rows += [(n, f"{status[n]}: {text}" if status[n] else "0") for n, text in advice.items()]
    print_table(rows, left=(0, 1))
    return 0
