"""One way in for every kind of label file, which is told by its content."""

from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.text_files import decode_text, json_records, read_bytes
from vidwhen.datasets import tables
from vidwhen.datasets.benchmarks import activitynet, charades, qvhighlights, tacos, youcook2
from vidwhen.datasets.columns import RepeatedColumn, find_columns
from vidwhen.datasets.guesses import moments_without_guesses, table_without_guesses
from vidwhen.datasets.labels import Labels
from vidwhen.datasets.tabular import (
    MAX_ROWS,
    Table,
    delimited_table,
    too_many_rows,
    workbook_tables,
)
from vidwhen.datasets.tools import boris, elan, label_studio

_SPLIT_NAMES = {"training": "train", "validation": "val", "valid": "val", "testing": "test"}


def read_labels(
    path: Path, *, timed: bool = True, split: str | None = None, skip_bad_rows: bool = False
) -> Labels:
    """With `timed` false, a table needs only videos and sentences."""
    try:
        labels = _read(path, timed)
    except RepeatedColumn as error:
        raise VidwhenError(f"{path}: {error}. Remove or rename one.") from error
    labels.skip_bad_rows = skip_bad_rows
    labels.report(labels.skipped)
    if split:
        _keep_split(labels, split)
    return labels


def _read(path: Path, timed: bool) -> Labels:
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return _read_tables(path, workbook_tables(path, data, _is_header), timed)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise VidwhenError(f"{path}: is an old or locked workbook. Save it as plain xlsx or CSV.")
    text = decode_text(path, data)
    if "".join(text[:10_000].split())[:2].startswith(("{", "[{", "[]")):
        return _read_json(path, list(json_records(path, text)), timed)
    if elan.is_document(text):
        return elan.read_document(path, text, timed)
    if text.count("\n", 0, -1) >= MAX_ROWS:
        raise too_many_rows(path)
    if charades.is_sta(text):
        return charades.read_sta(path, text, timed)
    if charades.is_actions(text):
        return charades.read_actions(path, text, timed)
    if separator := elan.separator_of(text):
        return elan.read_delimited(path, text, separator, timed)
    return _read_tables(path, [delimited_table(path, text, _is_header)], timed)


def _is_header(cells: list[str]) -> bool:
    return label_studio.has_flat_header(cells) or {"video", "text"} <= find_columns(cells).keys()


def _read_tables(path: Path, found: list[Table], timed: bool) -> Labels:
    labels = Labels(path, "table")
    for table in found:
        if label_studio.has_flat_header(table.header):
            label_studio.add_records(labels, label_studio.flat_records(table), timed)
        else:
            read = boris.records if boris.is_export(table.header) else tables.table_records
            kept = table_without_guesses(path, table) if timed else table
            tables.add_examples(labels, list(read(labels, kept, timed)), timed)
    return labels


def _read_json(path: Path, records: list[tuple[str, Any]], timed: bool) -> Labels:
    first = records[0][1] if records and isinstance(records[0][1], dict) else {}
    if label_studio.is_task(first) or any(label_studio.is_flat(record) for _, record in records):
        return label_studio.add_records(Labels(path, "table"), records, timed)
    if "vidwhen_moments" in first and isinstance(moments := first.get("moments"), list):
        records = [(f"moment {number}", moment) for number, moment in enumerate(moments, 1)]
        records = moments_without_guesses(path, records) if timed else records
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
    return tables.from_objects(path, records, timed=timed)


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
