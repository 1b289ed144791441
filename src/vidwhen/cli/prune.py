"""Forget files that were deleted, and give back their space."""

import argparse

import vidwhen
from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unplugged", action="store_true", help="also forget drives and folders that are away"
    )
    arguments.add_library(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    with vidwhen.Library(options.library) as library:
        counts = library.prune(unplugged=options.unplugged)
    if options.json:
        print_json(counts)
        return 0
    print(f"Removed {counts['removed']} from the library.")
    if counts["kept"]:
        print(
            f"Kept {counts['kept']} whose drive or folder is away. --unplugged removes those too."
        )
    return 0
