"""A local worker's main loop: tasks come on its stdin, and messages leave on its stdout."""

import os
import pickle
import queue
import threading
from typing import Any

from vidwhen.runtime.tasks import perform

_NICENESS = 5  # searches, and whatever else the user is doing, come first


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, some libraries hang as they load while another thread is reading stdin.
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)  # whatever a library prints must not land among the messages
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    lock = threading.Lock()

    def read_calls() -> None:
        try:
            while True:
                calls.put(pickle.load(requests))
        finally:
            os._exit(1)  # the indexer has gone, and so has any point in working on

    def send(message: Any) -> None:
        with lock:
            try:
                replies.write(pickle.dumps(message))
                replies.flush()
            except OSError:
                os._exit(1)

    threading.Thread(target=read_calls, daemon=True).start()
    while True:
        task, arguments = calls.get()
        perform(task, arguments, send)
        send(None)
