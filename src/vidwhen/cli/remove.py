"""Take files and folders out of the library. The media is not touched."""

import argparse

import vidwhen
from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", type=arguments.path, nargs="+")
    arguments.add_library(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    with vidwhen.Library(options.library) as library:
        counts = library.remove(options.paths)
    if options.json:
        print_json(counts)
    else:
        print(f"Removed {counts['removed']} from the library. The files are where they were.")
    return 0
