"""CSV, TSV and xlsx files as rows of text, starting at the header."""

import csv
import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.text_files import MAX_BYTES
from vidwhen.datasets.columns import find_columns

Row = tuple[int, list[str]]

MAX_ROWS = 2_000_000
_MAX_COLUMNS = 1_000
_HEADER_WITHIN_ROWS = 50
_SEPARATORS = ",;\t|"


def delimited_rows(path: Path, text: str) -> list[Row]:
    for separator in _SEPARATORS:
        # Lines are tried one by one, so that a stray quote in a title cannot hide the header.
        lines = io.StringIO(text)
        for number, line in enumerate(itertools.islice(lines, _HEADER_WITHIN_ROWS), 1):
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            if _is_header(path, cells):
                return _split(path, [line, *lines], number, separator)
    raise _no_header(path)


def _split(path: Path, lines: list[str], first: int, separator: str) -> list[Row]:
    # Tab-separated files often use no quoting at all, and then a quote is only a quote.
    quotings: list[Any] = [csv.QUOTE_MINIMAL, *([csv.QUOTE_NONE] if separator == "\t" else [])]
    padding = re.compile(rf'(?<=")[ \xa0]+(?=[{separator}]|$)')
    for quoting in quotings:
        for source in (lines, (padding.sub("", line) for line in lines)):
            reader = csv.reader(
                source, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
            )
            rows: list[Row] = []
            try:
                rows.extend(_filled(path, enumerate(reader, first)))
            except csv.Error as error:
                fault = f"row {rows[-1][0] + 1 if rows else first}: cannot be split ({error})"
            else:
                return rows
    raise VidwhenError(f"{path}, {fault}. Look there for a quotation mark that is not closed.")


def workbook_rows(path: Path, data: bytes) -> list[Row]:
    """The first sheet that has a header."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise VidwhenError(f"{path}: unpacks to over {MAX_BYTES >> 20} MB. Split it.")
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            for sheet in openpyxl.load_workbook(io.BytesIO(data), True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record them wrongly
                cells = ([_cell_text(c) for c in row[:_MAX_COLUMNS]] for row in sheet.iter_rows())
                rows = _filled(path, enumerate(cells, 1))
                for row in itertools.islice(rows, _HEADER_WITHIN_ROWS):
                    if _is_header(path, row[1]):
                        return [row, *rows]
    except VidwhenError:
        raise
    except Exception as error:  # openpyxl lets its parsers' errors through as they are
        raise VidwhenError(
            f"{path}: cannot be read as an xlsx workbook. Save it again as xlsx or CSV."
        ) from error
    raise _no_header(path)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        seconds = value.total_seconds()
        if "s" not in cell.number_format.lower():
            # Spreadsheets take a typed 1:30 for an hour and a half, and the user may not have.
            return f"{seconds // 3600:.0f}:{seconds // 60 % 60:02.0f} as hours and minutes"
        return f"{seconds}s"
    return "" if value is None else str(value)


def _filled(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    for number, cells in rows:
        if number > MAX_ROWS:
            raise VidwhenError(f"{path}: has over {MAX_ROWS:,} rows. Split it.")
        cells = [cell.replace("\u200b", "").strip() for cell in cells]
        if any(cells):
            yield number, cells


def _is_header(path: Path, cells: list[str]) -> bool:
    try:
        return {"video", "text"} <= find_columns(cells).keys()
    except ValueError as error:
        raise VidwhenError(f"{path}: {error}. Remove or rename one.") from error


def _no_header(path: Path) -> VidwhenError:
    return VidwhenError(
        f"{path}: has no header row that names a `video` and a `text` column. "
        "Begin the table with: video,start,end,text"
    )
