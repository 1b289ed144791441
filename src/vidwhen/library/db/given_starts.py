"""Starts that people gave, or had read from the screen. Like labels, they have a second copy."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from vidwhen.library.db import journal

NAME = "starts-copy.jsonl"
SELECT = "SELECT digest, start, source FROM given_starts"
INSERT = "INSERT OR REPLACE INTO given_starts (digest, start, source) VALUES (?, ?, ?)"

Row = tuple[str, str, str]


def is_start(row: Any) -> bool:
    with suppress(ValueError, TypeError):
        digest, start, source = row
        datetime.fromisoformat(start)
        return isinstance(digest, str) and source in ("given", "screen")
    return False


def append(folder: Path, rows: Iterable[Row]) -> None:
    journal.append(folder / NAME, ({"vidwhen_starts": 1, "saved": row} for row in rows))


def replay(folder: Path) -> list[Row]:
    """Each recording's latest."""
    rows = filter(is_start, (entry.get("saved") for entry in journal.read(folder / NAME)))
    return list({row[0]: tuple(row) for row in rows if row}.values())
