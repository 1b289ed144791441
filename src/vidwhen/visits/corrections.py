"""A user's corrections to events, from a table or from a program."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import plain_sentence, sentence_fault
from vidwhen.core.text_files import decode_text, read_bytes
from vidwhen.core.timeparse import parse_time, shows_decimal_comma
from vidwhen.datasets.columns import RepeatedColumn, find_columns, plain_name
from vidwhen.datasets.tabular import Table, delimited_table, workbook_tables

MAX_CORRECTIONS = 10_000
NOT_AN_EVENT = "nothing"

_NEEDED = ("video", "start", "end", "text")


@dataclass(frozen=True)
class Correction:
    """The right name of the event at that time."""

    video: str
    start: float
    end: float
    what: str | None
    """None strikes it out."""
    place: str = ""
    """Where the user wrote it, for a message."""


def read_corrections(path: Path) -> list[Correction]:
    """A row whose `what` is still the one that was `suggested` corrects nothing."""
    data = read_bytes(path)
    try:
        if data.startswith(b"PK\x03\x04"):
            tables = workbook_tables(path, data, _is_header)
        else:
            tables = [delimited_table(path, decode_text(path, data), _is_header)]
    except RepeatedColumn as error:
        raise VidwhenError(f"{path}: {error}. Remove or rename one.") from error
    except VidwhenError as error:
        raise VidwhenError(re.sub(r"(?<=`)text(?=`)|(?<=end,)text", "what", str(error))) from error
    corrections = [correction for table in tables for correction in _corrections(path, table)]
    if not corrections:
        raise VidwhenError(
            f"{path}: has no corrected row. Change `what` in the rows that are wrong."
        )
    if len(corrections) > MAX_CORRECTIONS:
        raise VidwhenError(f"{path}: has over {MAX_CORRECTIONS:,} corrected rows. A few will do.")
    return corrections


def _columns(header: Sequence[str]) -> dict[str, int]:
    titles = list(map(plain_name, header))
    found = {name: place for name, (place, _) in find_columns(header).items()}
    ours = {"text": "what", "suggested": "suggested"}
    return found | {name: titles.index(title) for name, title in ours.items() if title in titles}


def _is_header(cells: list[str]) -> bool:
    return set(_NEEDED) <= _columns(cells).keys()


def _corrections(path: Path, table: Table) -> Iterator[Correction]:
    columns = _columns(table.header)
    rows = [
        (place, {name: "".join(row[column : column + 1]) for name, column in columns.items()})
        for place, row in table.body()
    ]
    comma = any(shows_decimal_comma(row[name]) for _, row in rows for name in ("start", "end"))
    for place, row in rows:
        name, suggested = plain_sentence(row["text"]), row.get("suggested")
        if suggested is not None and name == plain_sentence(suggested):
            continue
        try:
            if fault := sentence_fault(row["text"]):
                raise ValueError(f"`what` {fault}: write `{NOT_AN_EVENT}` to strike an event out")
            if not row["video"]:
                raise ValueError("it names no video")
            start, end = (parse_time(row[name], decimal_comma=comma) for name in ("start", "end"))
            if end <= start:
                raise ValueError("its end is not after its start")
        except ValueError as error:
            raise VidwhenError(f"{path}, {place}: {error}.") from error
        what = None if name == NOT_AN_EVENT else " ".join(row["text"].split())
        yield Correction(row["video"], start, end, what, f"{path}, {place}")
