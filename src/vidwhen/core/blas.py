"""Keeping NumPy's matrix products to one thread.

Ours are small. More threads only spin while they wait, on cores that the encoder needs.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_turn, _limit, _users = threading.Lock(), ExitStack(), 0
_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is the whole process's, so the last thread to leave puts it back."""
    global _users
    with _turn:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _turn:
            _users -= 1
            if not _users:
                _limit.close()
