"""Arguments that several commands share."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from vidwhen.core.clock import parse_time
from vidwhen.features.quality import DEFAULT_QUALITY, QUALITIES

if TYPE_CHECKING:
    from vidwhen.localize.setup import Choices

_LEAST_STRIDE = 0.01


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--quality",
        type=str.lower,
        choices=QUALITIES,
        help=f"speed against accuracy (default: the model's, or {DEFAULT_QUALITY})",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="another SigLIP checkpoint: a Hugging Face name or a folder",
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="DIR", type=Path, help="a folder that `train` made")


def add_features(parser: argparse.ArgumentParser, *, split: bool = True) -> None:
    add = parser.add_argument
    add("--features", metavar="PATH", type=Path, help="npy, npz, HDF5 or pt features, not videos")
    add("--stride", metavar="SECONDS", type=stride, help="how long a row of those features lasts")
    if split:
        add("--split", metavar="NAME", help="use only the labels of this split")


def choices(options: argparse.Namespace) -> "Choices":
    from vidwhen.localize.setup import Choices

    return Choices(**{field.name: getattr(options, field.name, None) for field in fields(Choices)})


def stride(text: str) -> float:
    if (seconds := time(text)) < _LEAST_STRIDE:
        raise argparse.ArgumentTypeError(f"{text!r} is under {_LEAST_STRIDE} seconds")
    return seconds


def share(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 1")
    return value


def time(text: str) -> float:
    try:
        return parse_time(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
