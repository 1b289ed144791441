"""The commands, and reading a command line."""

import argparse
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any, NoReturn

import vidwhen
from vidwhen.cli.terminal import tell

_COMMANDS = (
    *("find", "count", "events", "info", "transcript", "index", "search", "status", "remove"),
    *("prune", "rescue", "serve", "mcp", "lists", "train", "predict", "eval", "analyze"),
    *("features", "experiment", "doctor"),
)
_MODULES = {"eval": "evaluate"}
_READ_TEXT = {"find", "transcript", "index", "search", "serve", "mcp", "count", "events"}
_READ_TEXT |= {"train", "predict", "eval", "analyze", "features", "experiment"}
_ERROR = 2
_PLAIN = "\0"
"""Marks a word that follows `--`. No real argument can hold it."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        tell(f"error: {message.replace(_PLAIN, '')}. See `{self.prog} --help`.")
        sys.exit(_ERROR)


def parse(arguments: list[str]) -> argparse.Namespace:
    # No abbreviations: a flag added later would break scripts that rely on one.
    parser = _Parser(prog="vidwhen", description="Say when something happens in a video.")
    parser.allow_abbrev = False
    parser.add_argument("--version", action="version", version=f"vidwhen {vidwhen.__version__}")
    parser.add_argument("--debug", action="store_true", help="show a traceback with an error")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    debug = arguments[:1] == ["--debug"]
    asked, *rest = arguments[debug:] or [""]
    for name in [asked] if asked in _COMMANDS else _COMMANDS:  # the others are slow to import
        module = import_module(f"vidwhen.cli.{_MODULES.get(name, name)}")
        summary = module.__doc__
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(command)
        command.add_argument("--debug", action="store_true", help="show a traceback with an error")
        if name in _READ_TEXT:
            about = "of text files that are not Unicode, such as cp1252"
            command.add_argument("--encoding", metavar="NAME", help=about)
        command.set_defaults(run=module.run)
    # Intermixed parsing lets an optional positional follow flags, but not through subparsers.
    if asked not in _COMMANDS:
        return parser.parse_args(arguments or ["--help"])
    chosen: argparse.ArgumentParser = commands.choices[asked]
    if "--" in rest:
        # In Python 3.11, neither way of parsing takes a positional, a flag and then `--`.
        place = rest.index("--")
        rest[place:] = [_PLAIN + word for word in rest[place + 1 :]]
        for action in chosen._actions:
            action.type = _unmarking(action.type or str)
    return chosen.parse_intermixed_args(["--debug"] * debug + rest)


def _unmarking(convert: Any) -> Callable[[str], Any]:
    return wraps(convert, updated=())(lambda word: convert(word.removeprefix(_PLAIN)))
