"""One way in for every kind of label file, which is told by its content."""

from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.text_files import decode_text, json_records, read_bytes
from vidwhen.datasets import tables
from vidwhen.datasets.benchmarks import activitynet, charades, qvhighlights, tacos, youcook2
from vidwhen.datasets.labels import Labels
from vidwhen.datasets.tabular import delimited_rows, workbook_rows

_NAMED_IN_MESSAGE = 10
_SPLIT_NAMES = {"training": "train", "validation": "val", "valid": "val", "testing": "test"}


def read_labels(path: Path, *, timed: bool = True, split: str | None = None) -> Labels:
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
    if split:
        _keep_split(labels, split)
    return labels


def _read(path: Path, timed: bool) -> Labels:
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return tables.from_rows(path, workbook_rows(path, data), timed=timed)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise VidwhenError(f"{path}: is an old or locked workbook. Save it as plain xlsx or CSV.")
    text = decode_text(path, data)
    if "".join(text[:10_000].split())[:2].startswith(("{", "[{", "[]")):
        return _read_json(path, list(json_records(path, text)), timed)
    if charades.is_sta(text):
        return charades.read_sta(path, text, timed)
    return tables.from_rows(path, delimited_rows(path, text), timed=timed)


def _read_json(path: Path, records: list[tuple[str, Any]], timed: bool) -> Labels:
    first = records[0][1] if records and isinstance(records[0][1], dict) else {}
    if "relevant_windows" in first or {"qid", "vid", "query", "duration"} <= first.keys():
        return qvhighlights.read(path, records, timed)
    if len(records) == 1:
        if "taxonomy" in first:
            raise VidwhenError(
                f"{path}: is ActivityNet's taxonomy, which has no sentences. "
                "Name a captions file beside it, such as train.json."
            )
        if isinstance(first.get("database"), dict):
            return youcook2.read(path, first["database"], timed)
        for video, entry in first.items():
            if isinstance(entry, dict) and "sentences" in entry:
                if "video_duration" in entry:
                    return charades.read_cd(path, first, timed)
                read = tacos.read if tacos.is_tacos(video, entry) else activitynet.read
                return read(path, first, timed)
    return tables.from_records(path, records, timed=timed)


def plain_split(name: str) -> str:
    """`train`, `val` or `test`, however it is spelled."""
    return _SPLIT_NAMES.get(name.casefold(), name.casefold())


def _keep_split(labels: Labels, split: str) -> None:
    known = sorted({example.split for example in labels.examples if example.split})
    names = [name for name in known if plain_split(name) == plain_split(split)]
    if not names:
        cause = f"has the splits {', '.join(known[:20])}" if known else "has no `split` column"
        raise VidwhenError(f"{labels.path}: {cause}, so {split!r} cannot be chosen. Check --split.")
    labels.examples = [example for example in labels.examples if example.split in names]
