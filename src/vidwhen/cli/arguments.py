"""Arguments that several commands share."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from vidwhen.api.arguments import as_start, clock_order
from vidwhen.api.training import LEAST_STRIDE
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import absolute, default_library
from vidwhen.core.period import When
from vidwhen.core.spans import DEFAULT_TOP
from vidwhen.core.timeparse import parse_time, parse_when
from vidwhen.features.quality import DEFAULT_QUALITY, QUALITIES

if TYPE_CHECKING:
    from vidwhen.search.options import ModelOptions


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_top(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--top", metavar="K", type=int, default=DEFAULT_TOP, help="moments to list (%(default)s)"
    )


def add_library(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--library", metavar="DIR", type=path, help="another than your usual one")


READING = ("speech", "language", "screen_text", "sounds")


def add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--speech", action="store_true", help="transcribe what is said")
    add_language(parser)
    parser.add_argument("--screen-text", action="store_true", help="read the text in the picture")
    parser.add_argument("--sounds", action="store_true", help="listen for sounds other than speech")


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language", metavar="NAME", help="what is spoken, e.g. de (default: detect it)"
    )


def add_verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--verify",
        action="store_true",
        help="check the best moments with a second model (a 1.5 GB download, once)",
    )


def add_recorded_at(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recorded-at",
        metavar="WHEN",
        type=instant,
        help='when it began: "2026-03-01 06:00", or `screen` to read a clock in the picture',
    )


def add_ray(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ray", metavar="ADDRESS", help="work on a Ray cluster, or `local`")


def library(options: argparse.Namespace) -> Path:
    return options.library or default_library()


def add_encoder(parser: argparse.ArgumentParser, default: str = "the model's") -> None:
    parser.add_argument(
        "--quality",
        type=str.lower,
        choices=QUALITIES,
        help=f"speed against accuracy (default: {default}, or {DEFAULT_QUALITY})",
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
    add("--text-features", metavar="DIR", type=Path, help="the sentences' own, as qid<QID>.npz")
    if split:
        add("--split", metavar="NAME", help="use only the labels of this split")


def model_options(options: argparse.Namespace) -> "ModelOptions":
    from vidwhen.search.options import ModelOptions

    return ModelOptions(
        **{field.name: getattr(options, field.name, None) for field in fields(ModelOptions)}
    )


def path(text: str) -> Path:
    if not text:  # an unset shell variable must not mean the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return absolute(text)


def when(text: str) -> When:
    try:
        return parse_when(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def instant(text: str) -> str:
    try:
        as_start("recorded_at", text if clock_order(text) is None else None)
        return text
    except VidwhenError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from error


def score(text: str) -> float:
    return share(text.replace(",", "."))


def stride(text: str) -> float:
    if (seconds := time(text)) < LEAST_STRIDE:
        raise argparse.ArgumentTypeError(f"{text!r} is under {LEAST_STRIDE} seconds")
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
