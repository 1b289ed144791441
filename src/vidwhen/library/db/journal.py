"""A file of JSON lines that only grows, so damage costs only the lines that it touches.

It is the second copy of what people put into a library, which the footage cannot give again.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vidwhen.core.errors import warn


def line(entry: dict[str, Any]) -> bytes:
    # The break comes first, so that a line that was cut short does not spoil the next.
    return b"\n" + json.dumps(entry).encode()


def append(path: Path, entries: Iterable[dict[str, Any]]) -> None:
    try:
        with path.open("ab") as file:
            file.write(b"".join(map(line, entries)))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        warn(f"{path}: this second copy was not updated ({error.strerror}).")


def read(path: Path) -> Iterator[dict[str, Any]]:
    """The entries that are whole."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for text in file:
            with suppress(ValueError, RecursionError):
                if isinstance(entry := json.loads(text), dict):
                    yield entry
