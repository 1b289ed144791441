"""How many cores to use, and keeping NumPy to one of them."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

CORES_VARIABLE = "VIDWHEN_CORES"

_lock, _limit, _users = threading.Lock(), ExitStack(), 0
_controller = cache(ThreadpoolController)


def core_count() -> int:
    """The cores that this process may use, which can be fewer than the machine has."""
    if (given := os.environ.get(CORES_VARIABLE, "")).isdecimal() and int(given):
        return int(given)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrix products are small, and more threads only spin on the encoder's cores.

    The setting is the whole process's, so the last thread to leave puts it back.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
