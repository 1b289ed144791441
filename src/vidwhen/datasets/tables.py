"""Users' own label tables: one row for each sentence, with its video and its times."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.sentence import quote, sentence_fault
from vidwhen.core.timeparse import parse_time, shows_decimal_comma
from vidwhen.datasets.columns import could_be_text, find_columns
from vidwhen.datasets.labels import Example, Labels, checked_span
from vidwhen.datasets.tabular import Table
from vidwhen.text.words import lower_words

_TIMES = ("start", "end", "duration")
# Most cells. Three decimals could be a group of thousands, and so need a closer look.
_PLAIN_NUMBER = re.compile(r"[0-9]{1,7}(?:\.(?![0-9]{3}$)[0-9]{1,20})?")
_DITTO = {'"', "''", "\u201c", "\u201d", "\u201e", "\u2033", "\u3003", '-"-', '--"--', "ditto"}

Cells = dict[str, tuple[str, float]]
"""For each of our columns: the text in it, and the seconds in one unit of it."""


def table_records(labels: Labels, table: Table, timed: bool) -> Iterator[tuple[str, Cells]]:
    header, columns = table.header, find_columns(table.header)
    if timed and (missing := [name for name in ("start", "end") if name not in columns]):
        fault = f"has no `{'` or `'.join(missing)}` column among {', '.join(header)[:200]}"
        if table.sheet is None:
            raise VidwhenError(f"{labels.path}: {fault}. Name the columns video,start,end,text.")
        labels.skipped.append(f"sheet {quote(table.sheet)}: it {fault}")
        return
    chosen = columns["text"][0]
    rivals = [
        title
        for at, title in enumerate(header)
        if at != chosen and could_be_text(title) and any(any(r[at : at + 1]) for _, r in table.rows)
    ]
    _admit_choice(labels.path, header[chosen], rivals)
    width = max(position for position, title in enumerate(header) if title) + 1
    above = [""] * len(header)
    for place, row in table.body():
        padded = row + [""] * (len(header) - len(row))
        pairs = zip(above, padded, strict=False)
        above = filled = [before if cell.lower() in _DITTO else cell for before, cell in pairs]
        with labels.row(place):
            if any(row[len(header) :]) or (any(row[width:]) and chosen == width - 1):
                raise ValueError("it has more cells than the header: quote text that has commas")
            yield place, {name: (filled[at], unit) for name, (at, unit) in columns.items()}


def from_objects(path: Path, objects: Iterable[tuple[str, Any]], *, timed: bool) -> Labels:
    labels, found = Labels(path, "table"), []
    rivals = defaultdict[str, dict[str, None]](dict)
    for place, item in objects:
        with labels.row(place):
            if not isinstance(item, dict):
                raise ValueError("it is not a JSON object")
            values = [
                str(value).strip() if type(value) in (str, int, float) else ""
                for value in item.values()
            ]
            columns = find_columns(names := list(item))
            found.append((place, {c: (values[i], unit) for c, (i, unit) in columns.items()}))
            for at, name in enumerate(names):
                if values[at] and could_be_text(name) and at != columns["text"][0]:
                    rivals[names[columns["text"][0]]][name] = None
    for chosen, others in itertools.islice(rivals.items(), 3):
        _admit_choice(path, chosen, list(others))
    return add_examples(labels, found, timed)


def _admit_choice(path: Path, chosen: str, rivals: list[str]) -> None:
    if rivals:
        warn(
            f"{path}: sentences were taken from {quote(chosen)}, and not from "
            f"{' or '.join(map(quote, rivals[:5]))}. Rename or remove the one that is not meant."
        )


def add_examples(labels: Labels, records: list[tuple[str, Cells]], timed: bool) -> Labels:
    decimal_comma = any(
        shows_decimal_comma(cells[name][0])
        for _, cells in records
        for name in _TIMES
        if name in cells and "," in cells[name][0]
    )
    scenes: dict[str, str] = {}
    lengths_of_moments = _durations_are_the_moments(records, decimal_comma)
    for place, cells in records:
        with labels.row(place):
            video, text, scene, split, fold = [
                cells.get(name, ("",))[0] for name in ("video", "text", "scene", "split", "fold")
            ]
            # "Kitchen" and "kitchen" are one scene, under the spelling that comes first.
            scene = scene and scenes.setdefault(
                " ".join(lower_words(unicodedata.normalize("NFKC", scene))) or scene, scene
            )
            if not video:
                raise ValueError("it names no video")
            if fault := sentence_fault(text):
                raise ValueError(f"its sentence {fault}")
            duration, spans = None, []
            if not lengths_of_moments and cells.get("duration", ("",))[0]:
                with nullcontext() if timed else suppress(ValueError):
                    duration = _seconds(cells, "duration", decimal_comma)
            if timed:
                start, end = (_seconds(cells, name, decimal_comma) for name in ("start", "end"))
                spans = [checked_span(start, end, duration)]
            groups = (scene or None, split or None, fold or None)
            qid = cells.get("qid", ("",))[0] or None
            labels.examples.append(
                Example(video, text, tuple(spans), place, duration, *groups, qid=qid)
            )
    return labels


def _seconds(cells: Cells, name: str, decimal_comma: bool) -> float:
    text, unit = cells.get(name, ("", 1.0))
    if not text:
        raise ValueError(f"it has no {name}")
    if _PLAIN_NUMBER.fullmatch(text) or (text.replace(".", "", 1).isdecimal() and unit != 1):
        return float(text) * unit
    seconds = parse_time(text.removeprefix("'"), decimal_comma=decimal_comma)
    return seconds if ":" in text or text[-1].isalpha() else seconds * unit


def _durations_are_the_moments(records: list[tuple[str, Cells]], decimal_comma: bool) -> bool:
    """Editors' logs have a duration column that is end minus start, not the video's length."""
    seen = False
    for _, cells in records:
        if "duration" not in cells:
            continue
        try:
            start, end, duration = (_seconds(cells, name, decimal_comma) for name in _TIMES)
        except ValueError:
            continue
        if start > 0:
            if abs(end - start - duration) >= 0.11:
                return False
            seen = True
    return seen
