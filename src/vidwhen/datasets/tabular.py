"""CSV, TSV and xlsx files as rows of text under a header."""

import csv
import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.formulas import unguarded
from vidwhen.core.sentence import quote
from vidwhen.core.text_files import MAX_BYTES

Row = tuple[int, list[str]]
IsHeader = Callable[[list[str]], bool]

MAX_ROWS = 2_000_000
_MAX_COLUMNS = 1_000
_HEADER_WITHIN_ROWS = 100
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Table:
    """A text file's rows, or one sheet's."""

    above: list[list[str]]
    header: list[str]
    rows: list[Row]
    sheet: str | None = None
    """Its name, where a workbook has several."""

    def body(self) -> Iterator[tuple[str, list[str]]]:
        """Each row with its place. Tables that were pasted together repeat their header."""
        sheet = f"sheet {quote(self.sheet)}, " if self.sheet else ""
        return ((f"{sheet}row {number}", row) for number, row in self.rows if row != self.header)


def delimited_table(path: Path, text: str, is_header: IsHeader) -> Table:
    for separator in _SEPARATORS:
        # Lines are tried one by one, so that a stray quote in a title cannot hide the header.
        lines, above = io.StringIO(text), list[list[str]]()
        for number, line in enumerate(itertools.islice(lines, _HEADER_WITHIN_ROWS), 1):
            if is_header(cells := _cells(line, separator)):
                (_, header), *rows = split_rows(path, [line, *lines], number, separator)
                for _, row in rows:
                    row[:] = map(unguarded, row)
                return Table(above, header, rows)
            above.append(cells)
    raise _no_header(path)


def split_rows(
    path: Path, lines: list[str], first: int, separator: str, quoted: bool = True
) -> list[Row]:
    # Tab-separated files often use no quoting at all, and then a quote is only a quote.
    quotings: list[Any] = [csv.QUOTE_MINIMAL] * quoted + [csv.QUOTE_NONE] * (separator == "\t")
    padding = re.compile(rf'(?<=")[ \xa0]+(?=[{separator}]|$)')
    for quoting in quotings:
        for source in (lines, (padding.sub("", line) for line in lines)):
            reader = csv.reader(
                source, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
            )
            rows: list[Row] = []
            try:
                rows.extend(_filled(path, _unswallowed(path, enumerate(reader, first), separator)))
            except csv.Error as error:
                fault = f"row {rows[-1][0] + 1 if rows else first}: cannot be split ({error})"
            else:
                return rows
    raise VidwhenError(f"{path}, {fault}. Look there for a quotation mark that is not closed.")


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _unswallowed(path: Path, rows: Iterable[Row], separator: str) -> Iterator[Row]:
    """Two stray quotation marks make the rows between them one cell, and that is valid CSV."""
    # Such a cell holds a row's times, or its file's name, between separators.
    time = rf" *\d[\d.:{',' * (separator != ',')}]* ?\w{{0,3}} *"
    gap = re.escape(separator)
    times = rf"(?:^|{gap}){time}{gap}{time}(?:{gap}|$)"
    ending = r"\.(?:mp4|mov|mkv|avi|webm|m4v|mts|mxf) *"
    name = rf"{ending}{gap}|{gap}[^{gap}\n]*{ending}$"
    # Two marks that each stand alone, for "the same again", have a row's ends between them.
    lone = rf"\A *(?:{gap}(?s:.*)[{gap}\n]|\n(?s:.*){gap}) *\Z"
    swallowed = re.compile(f"{times}|{name}|{lone}", re.IGNORECASE | re.MULTILINE)
    for number, row in rows:
        if any("\n" in cell and swallowed.search(cell) for cell in row):
            raise VidwhenError(
                f"{path}, row {number}: has a quotation mark that is closed only in a later row. "
                'If it means "the same again", write the words out. Otherwise remove it, or '
                "quote the whole cell and write the mark twice."
            )
        yield number, row


def workbook_tables(path: Path, data: bytes, is_header: IsHeader) -> list[Table]:
    """Every sheet that has a header. Hidden ones count only where no other has."""
    shown, hidden, headless = list[Table](), list[Table](), list[str]()
    for sheet, visible, rows in _sheets(path, data):
        cells = [row for _, row in rows[:_HEADER_WITHIN_ROWS]]
        at = next((at for at, row in enumerate(cells) if is_header(row)), None)
        if at is not None:
            (shown if visible else hidden).append(
                Table(cells[:at], cells[at], rows[at + 1 :], sheet)
            )
        elif rows and visible:
            headless.append(sheet)
    if not (tables := shown or hidden):
        raise _no_header(path)
    for sheet in headless:
        warn(
            f"{path}: the sheet {quote(sheet)} has no `video` and `text` columns, and was left out."
        )
    for table in hidden:
        fate = "left out. Show it to have it read" if shown else "read, as no other has labels"
        warn(f"{path}: the hidden sheet {quote(table.sheet or '')} was {fate}.")
    if len(tables) == 1:
        return [replace(tables[0], sheet=None)]
    names = ", ".join(quote(table.sheet or "") for table in tables[:20])
    warn(f"{path}: its {len(tables)} sheets of labels are read as one table ({names}).")
    return tables


def _sheets(path: Path, data: bytes) -> list[tuple[str, bool, list[Row]]]:
    """Each one's name, whether it is visible, and its rows."""
    import openpyxl

    sheets = []
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise VidwhenError(f"{path}: unpacks to over {MAX_BYTES >> 20} MB. Split it.")
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            for sheet in openpyxl.load_workbook(io.BytesIO(data), True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record them wrongly
                cells = ([_cell_text(c) for c in row[:_MAX_COLUMNS]] for row in sheet.iter_rows())
                rows = list(_filled(path, enumerate(cells, 1)))
                sheets.append((sheet.title, sheet.sheet_state == "visible", rows))
    except VidwhenError:
        raise
    except Exception as error:  # openpyxl lets its parsers' errors through as they are
        raise VidwhenError(
            f"{path}: cannot be read as an xlsx workbook. Save it again as xlsx or CSV."
        ) from error
    return sheets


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
            raise too_many_rows(path)
        cells = [cell.replace("\u200b", "").strip() for cell in cells]
        if any(cells):
            yield number, cells


def too_many_rows(path: Path) -> VidwhenError:
    return VidwhenError(f"{path}: has over {MAX_ROWS:,} rows. Split it.")


def _no_header(path: Path) -> VidwhenError:
    return VidwhenError(
        f"{path}: has no header row that names a `video` and a `text` column. "
        "Begin the table with: video,start,end,text"
    )
