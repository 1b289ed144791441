"""Writing a table for a spreadsheet, and checking first that it may be written."""

import io
import json
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write, check_output
from vidwhen.core.sentence import printable
from vidwhen.exports.lists import table

SPREADSHEETS = (".csv", ".tsv", ".xlsx")
PICTURES = (".png", ".jpg", ".jpeg")
CHARTS = (*PICTURES, ".svg", ".pdf")
VIDEOS = (".mp4", ".mov", ".mkv")

Cell = str | float | None


@dataclass(frozen=True)
class Table:
    """Rows under a header."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def check_target(
    path: Path, endings: Collection[str], overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    if path.suffix.lower() not in endings:
        raise VidwhenError(f"{path}: its name must end in one of {', '.join(endings)}.")
    check_output(path, inputs)
    if os.path.lexists(path) and not overwrite:
        raise VidwhenError(f"{path}: already exists. Name another, or add --overwrite.")


def write_table(path: Path, made: Table, overwrite: bool) -> None:
    if (ending := path.suffix.lower()) == ".xlsx":
        write_bytes(path, _workbook(made), overwrite)
    else:
        write_text(
            path, table(made.header, made.rows, "\t" if ending == ".tsv" else ","), overwrite
        )


def write_json(path: Path, document: object, overwrite: bool) -> None:
    write_text(path, json.dumps(document, indent=2, allow_nan=False) + "\n", overwrite)


def write_text(path: Path, text: str, overwrite: bool) -> None:
    write_bytes(path, text.encode(errors="surrogateescape"), overwrite)


def write_bytes(path: Path, data: bytes, overwrite: bool) -> None:
    with atomic_write(path, replace=overwrite) as file:
        file.write(data)


def clock_cells(recorded_at: str | None) -> list[Cell]:
    """`recorded_at`, and the `date` and `time_of_day` that a spreadsheet takes for such."""
    return [recorded_at, recorded_at and recorded_at[:10], recorded_at and recorded_at[11:19]]


def _workbook(made: Table) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("vidwhen")

    def cell(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, printable(value))
        text.data_type = "s"  # or one that begins with = would be a formula
        return text

    for row in [made.header, *made.rows]:
        sheet.append(list(map(cell, row)))
    book.save(file := io.BytesIO())
    return file.getvalue()
