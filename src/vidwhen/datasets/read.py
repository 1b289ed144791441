"""One way in for every kind of label file, which is told by its content."""

from pathlib import Path

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.text_files import decode_text, json_records, read_bytes
from vidwhen.datasets import tables
from vidwhen.datasets.grids import delimited_rows, workbook_rows
from vidwhen.datasets.labels import Labels

_NAMED_IN_MESSAGE = 10


def read_labels(path: Path, *, timed: bool = True) -> Labels:
    """With `timed` false, a table needs only videos and sentences."""
    labels = _read(path, timed)
    faults = "; ".join(labels.skipped[:_NAMED_IN_MESSAGE])
    if (more := len(labels.skipped) - _NAMED_IN_MESSAGE) > 0:
        faults += f"; and {more} more"
    if not labels.examples:
        cause = f"has no usable rows ({faults})" if faults else "has no rows"
        raise VidwhenError(f"{path}: {cause}. Each row needs video, start, end and text.")
    if faults:
        total = len(labels.examples) + len(labels.skipped)
        warn(f"{path}: skipped {len(labels.skipped)} of {total} rows. {faults}.")
    return labels


def _read(path: Path, timed: bool) -> Labels:
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return tables.from_rows(path, workbook_rows(path, data), timed=timed)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise VidwhenError(f"{path}: is an old or locked workbook. Save it as plain xlsx or CSV.")
    text = decode_text(path, data)
    if "".join(text[:10_000].split())[:2].startswith(("{", "[{", "[]")):
        return tables.from_records(path, json_records(path, text), timed=timed)
    return tables.from_rows(path, delimited_rows(path, text), timed=timed)
