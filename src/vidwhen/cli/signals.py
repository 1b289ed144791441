"""Ctrl-C, SIGTERM and a closed terminal all stop a command in the same, orderly way."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")


@contextmanager
def stopping_on_signals(*, then_exit: bool) -> Iterator[list[int]]:
    """Each raises KeyboardInterrupt, and is added to the list.

    A library may turn that into an error of its own, above all while it is being imported.
    """
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name) for name in _NAMES if hasattr(signal, name)):
                # One that is ignored, as under nohup, stays so.
                if (before := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    # As Python exits, its own handler would print a traceback.
                    undo.callback(signal.signal, number, signal.SIG_DFL if then_exit else before)
                    signal.signal(number, stop)
        yield received
