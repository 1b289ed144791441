"""Arguments that several commands share."""

import argparse

from vidwhen.core.clock import parse_time
from vidwhen.features.quality import DEFAULT_QUALITY, QUALITIES


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--quality",
        type=str.lower,
        choices=QUALITIES,
        default=DEFAULT_QUALITY,
        help="speed against accuracy (default: %(default)s)",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="another SigLIP checkpoint: a Hugging Face name or a folder",
    )


def time(text: str) -> float:
    try:
        return parse_time(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
