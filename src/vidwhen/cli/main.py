"""The `vidwhen` command: its exit status, and how faults and interruptions are reported.

It imports little at first, so that it is ready for Ctrl-C before anything slow is loaded.
"""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache

from vidwhen.cli.signals import stopping_on_signals
from vidwhen.core.errors import VidwhenError, VidwhenWarning, write_error

_ERROR, _SIGNALLED, _SIGINT, _BROKEN_PIPE = 2, 128, 2, 141


def main(arguments: Sequence[str] | None = None) -> int:
    received: list[int] = []
    if arguments is None:
        gc.set_threshold(100_000)  # imports make many objects, and no garbage
    try:
        with stopping_on_signals(then_exit=arguments is None) as received:
            return _run(sys.argv[1:] if arguments is None else list(arguments), received)
    except KeyboardInterrupt:
        print("vidwhen: interrupted. Run the same command again to carry on.", file=sys.stderr)
        return _SIGNALLED + (received or [_SIGINT])[0]
    finally:
        if arguments is None:
            gc.freeze()  # spares Python a search of every object for garbage as it exits


def _run(arguments: list[str], signals: list[int]) -> int:
    debug = "--debug" in arguments
    try:
        from vidwhen.cli.parser import parse
        from vidwhen.cli.terminal import tell
        from vidwhen.core.text_files import text_encoding

        options = parse(arguments)
        debug = options.debug
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        if signals:  # an import swallowed it
            raise KeyboardInterrupt
        with warnings.catch_warnings(), text_encoding(getattr(options, "encoding", None)):
            warnings.simplefilter("default", VidwhenWarning)
            tell_once = cache(tell)  # Python forgets what it has shown when a filter changes
            warnings.showwarning = lambda message, *_, **__: tell_once(f"warning: {message}")
            outcome: int = options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        _abandon_stdout()
        return _BROKEN_PIPE
    except Exception as error:  # exit status 1 must only ever mean "not here"
        if signals:
            raise KeyboardInterrupt from error
        import traceback

        from vidwhen.core.sentence import printable

        if debug:
            traceback.print_exc()
        print(printable(f"vidwhen: error: {_explain(error)}"), file=sys.stderr)
        return _ERROR
    return outcome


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
