"""The `vidwhen` command: parsing, exit status and how faults are reported."""

import argparse
import io
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from functools import cache
from typing import NoReturn

import vidwhen
from vidwhen.cli import (
    analyze,
    doctor,
    evaluate,
    experiment,
    features,
    find,
    index,
    info,
    predict,
    prune,
    remove,
    search,
    serve,
    status,
    train,
)
from vidwhen.cli.terminal import tell
from vidwhen.core.errors import VidwhenError, VidwhenWarning, write_error

_COMMANDS = {
    "find": find,
    "info": info,
    "index": index,
    "search": search,
    "status": status,
    "remove": remove,
    "prune": prune,
    "serve": serve,
    "train": train,
    "predict": predict,
    "eval": evaluate,
    "analyze": analyze,
    "features": features,
    "experiment": experiment,
    "doctor": doctor,
}
_ERROR, _INTERRUPTED, _BROKEN_PIPE = 2, 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        tell(f"error: {message}. See `{self.prog} --help`.")
        sys.exit(_ERROR)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(sys.argv[1:] if arguments is None else list(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", VidwhenWarning)
            tell_once = cache(tell)  # Python forgets what it has shown when a filter changes
            warnings.showwarning = lambda message, *_, **__: tell_once(f"warning: {message}")
            outcome: int = options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        tell("interrupted. Run the same command again to carry on.")
        return _INTERRUPTED
    except BrokenPipeError:
        _abandon_stdout()
        return _BROKEN_PIPE
    except Exception as error:  # exit status 1 must only ever mean "not here"
        if options.debug:
            traceback.print_exc()
        tell(f"error: {_explain(error)}")
        return _ERROR
    return outcome


def _parse(arguments: list[str]) -> argparse.Namespace:
    # No abbreviations: a flag added later would break scripts that rely on one.
    parser = _Parser(prog="vidwhen", description="Say when something happens in a video.")
    parser.allow_abbrev = False
    parser.add_argument("--version", action="version", version=f"vidwhen {vidwhen.__version__}")
    parser.add_argument("--debug", action="store_true", help="show a traceback with an error")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        summary = module.__doc__
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(command)
        command.add_argument("--debug", action="store_true", help="show a traceback with an error")
        command.set_defaults(run=module.run)
    # Intermixed parsing lets an optional positional follow flags, but not through subparsers.
    debug = arguments[:1] == ["--debug"]
    name, *rest = arguments[debug:] or [""]
    if name not in commands.choices:
        return parser.parse_args(arguments or ["--help"])
    chosen: argparse.ArgumentParser = commands.choices[name]
    parse = chosen.parse_args if "--" in rest else chosen.parse_intermixed_args
    return parse(["--debug"] * debug + rest)


def _explain(error: Exception) -> str:
    if isinstance(error, VidwhenError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory. Close other programs and run this again."
    if isinstance(error, OSError) and error.filename is None and error.errno:
        _abandon_stdout()
        return str(write_error("standard output", error))
    return f"unexpected {type(error).__name__}: {error}. Run with --debug and report what it shows."


def _abandon_stdout() -> None:
    """Or Python tries to flush it again on exit, and prints its own complaint."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
