"""Begin a damaged library afresh, keeping its labels and given times."""

import argparse

import vidwhen
from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json, show_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_library(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    with vidwhen.Library(options.library, progress=show_progress) as library:
        outcome = library.rescue()
    if options.json:
        print_json(outcome)
    else:
        print(f"Rescued: labels {outcome['labels']}, times of recording {outcome['starts']}.")
        print("Index your footage again to search it.")
        print(f"The damaged file is kept as {outcome['damaged']}.")
    return 0
