"""Label Studio's JSON, and its JSON-MIN and CSV, which have a flat record for each annotation."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import quote
from vidwhen.datasets.benchmarks.rows import add_example, number, positive
from vidwhen.datasets.columns import could_be_text, find_columns, plain_name
from vidwhen.datasets.labels import Example, Labels
from vidwhen.datasets.tabular import Table
from vidwhen.datasets.tools.videos import Videos

_FLAT_SIGNS = {"annotationid", "annotator"}
_TYPED = re.compile("text|sentence|query|caption|descri|transcri|answer")
_NOT_TYPED = re.compile("video|audio|url|annotator|createdat|updatedat")
_Fields = dict[str, Any]


def is_task(record: _Fields) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def is_flat(record: Any) -> bool:
    return (
        isinstance(record, dict) and has_flat_header(record) and any(map(_objects, record.values()))
    )


def has_flat_header(header: Collection[str]) -> bool:
    """A table that was made from such an export keeps these columns, and gains its own times."""
    return _FLAT_SIGNS.issubset(map(plain_name, header)) and "start" not in find_columns(
        list(header)
    )


def flat_records(table: Table) -> Iterator[tuple[str, _Fields]]:
    for place, row in table.body():
        record: _Fields = dict(zip(table.header, row, strict=False))
        for name, cell in record.items():
            if cell.startswith(("[{", '["')):
                with suppress(ValueError, RecursionError):  # then it has no regions, and is named
                    record[name] = json.loads(cell)
        yield place, record


def add_records(labels: Labels, records: Iterable[tuple[str, Any]], timed: bool) -> Labels:
    videos = Videos(labels.path)
    for place, record in records:
        with labels.row(place):
            if not isinstance(record, dict):
                raise ValueError("it is not a JSON object")
            data = record["data"] if is_task(record) else record
            video = _video(videos, data)
            regions = list(_regions(record)) if is_task(record) else _flat_regions(record)
            if not regions:
                raise ValueError("it has no labelled regions")
            for count, region in enumerate(regions, 1):
                with labels.row(where := f"{place}, region {count}"):
                    windows = _windows(labels.path, data, region) if timed else []
                    for text in _sentences(region):
                        add_example(labels, Example(video, text, (), where), windows, timed)
    return labels


def _regions(task: _Fields) -> Iterator[_Fields]:
    """A region's label and the text typed for it are two results with one id."""
    for annotation in _objects(task["annotations"]):
        regions: dict[str, _Fields] = {}
        results = [] if annotation.get("was_cancelled") else _objects(annotation.get("result"))
        for count, result in enumerate(results):
            if isinstance(value := result.get("value"), dict):
                regions.setdefault(str(result.get("id", count)), {}).update(value)
        yield from regions.values()


def _flat_regions(record: _Fields) -> list[_Fields]:
    """These exports keep one line of typed text as a bare string, with no times.

    The strings are in the regions' order, so they can be paired if each region has one.
    """
    regions: list[_Fields] = []
    bare: dict[str, list[Any]] = {}
    for name, value in record.items():
        items = value if isinstance(value, list) else [value] if value else []
        if any(isinstance(item, str) for item in items):
            bare[name] = items
        else:
            regions += _objects(value)
    regions = _merged(regions)
    typed = {name: items for name, items in bare.items() if _may_be_typed(name, items, regions)}
    if not (typed and regions):
        return regions
    (name, items), *others = typed.items()
    if others or len(items) != len(regions) or not _is_named_as_text(name):
        raise ValueError(
            f"its {quote(name)} may be typed text, whose times this form of export leaves out: "
            "export it as JSON"
        )
    texts = (item if isinstance(item, dict) else {"text": [item]} for item in items)
    return [region | text for region, text in zip(regions, texts, strict=True)]


def _merged(parts: list[_Fields]) -> list[_Fields]:
    """Text of several lines keeps its times, and so finds its region."""
    regions: list[_Fields] = []
    untyped: dict[str, _Fields] = {}
    for part in sorted(parts, key=lambda part: "text" in part):
        times = repr([part.get(name) for name in ("start", "end", "ranges")])
        if "text" in part and times in untyped:
            untyped.pop(times).update(part)
        else:
            regions.append(region := dict(part))
            if "text" not in part:
                untyped[times] = region
    return regions


def _is_named_as_text(name: str) -> bool:
    return could_be_text(name) or bool(_TYPED.search(name.lower()))


def _may_be_typed(name: str, items: list[Any], regions: list[_Fields]) -> bool:
    """A project names its own fields, and the task's data lies among them."""
    if _is_named_as_text(name) or len(items) > 1:
        return True
    is_phrase = " " in items[0] and not _NOT_TYPED.search(plain_name(name))
    return is_phrase and len(regions) == 1


def _objects(value: Any) -> list[_Fields]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _sentences(region: _Fields) -> list[Any]:
    for name in ("text", "labels", "timelinelabels", "choices"):
        if isinstance(region.get(name), list) and region[name]:
            return list(region[name])
    raise ValueError("it has no label or text")


def _windows(path: Path, data: _Fields, region: _Fields) -> list[list[Any]]:
    if "start" in region:
        return [[region["start"], region.get("end")]]
    if not (ranges := _objects(region.get("ranges"))):
        raise ValueError("it is not a stretch of time")
    rate = _frame_rate(path, data)
    frames = [(number(r.get("start"), "start"), number(r.get("end"), "end")) for r in ranges]
    # Frames count from 1, and the last is included.
    return [[max(first - 1, 0) / rate, last / rate] for first, last in frames]


def _frame_rate(path: Path, data: _Fields) -> float:
    """The project's, which need not be the video's own."""
    if names := [name for name in data if plain_name(name) in ("fps", "framerate")]:
        return positive(data, names)
    if (named := re.search(r"(\d+(?:\.\d+)?) ?fps", path.name.lower())) and float(named[1]):
        return float(named[1])
    raise VidwhenError(
        f"{path}: counts frames, at a rate that Label Studio does not export. It is the "
        "`frameRate` of your project's <Video> tag, or 24 if that has none. Put it in the file's "
        f"name, as in {path.stem}-24fps{path.suffix}."
    )


def _video(videos: Videos, data: _Fields) -> str:
    texts = {
        plain_name(name): value for name, value in data.items() if isinstance(value, str) and value
    }
    names = (name for word in ("video", "audio", "url") for name in texts if word in name)
    name = min(names, key=lambda name: "." not in texts[name], default=None)
    if name is None:
        raise ValueError("it names no video")
    url = texts[name]
    local = re.search(r"/data/local-files/?\?d=([^&]+)", url)
    path = unquote(local[1] if local else url.partition("?")[0])
    if "/upload/" in f"/{path}":  # where its name gains eight random digits
        name = PurePosixPath(path).name
        return videos.first_of(name, re.sub(r"^[0-9a-f]{8}-", "", name))
    return videos.first_of(PurePosixPath(path).name if "://" in path else path)
