"""ELAN's own files, and its delimited text: a row for each annotation, or a column a tier."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.timeparse import parse_time
from vidwhen.datasets.benchmarks.rows import add_example, number
from vidwhen.datasets.labels import Example, Labels
from vidwhen.datasets.tabular import Row, split_rows
from vidwhen.datasets.tools.videos import Videos, paths_of

# The ways in which it writes a time: as they end a column's title, and as they look.
_FORMATS = {
    "hh:mm:ss.ms": r"\d+:\d\d:\d\d\.\d+",
    "ss.msec": r"\d+\.\d+",
    "msec": r"\d+",
    "frames": r"\d+:\d\d:\d\d[:;]\d\d",
}
_TIME_TITLE = re.compile(r"(?i).+ - (hh:mm:ss\.ms|ss\.msec|msec|PAL-?\w*|NTSC.*|hh:mm:ss:ff.*) *")
_MEDIA_LINE = re.compile(r"#(\w+:.+?) -- offset: (-?\d{1,12})")
_NOT_TIERS = ("tier", "participant", "file", "file name", "file path")
_MOST_PARENTS = 50


@dataclass(frozen=True)
class _Annotation:
    tier: str
    start: float
    end: float
    text: str


def is_document(text: str) -> bool:
    return text[:100].lstrip().startswith("<") and "<ANNOTATION_DOCUMENT" in text[:2000]


def read_document(path: Path, text: str, timed: bool) -> Labels:
    if "<!DOCTYPE" in text:  # whose entities can swell without limit
        raise VidwhenError(f"{path}: has a DOCTYPE, which ELAN does not write. Save it in ELAN.")
    try:
        document = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise VidwhenError(f"{path}: is not valid XML ({error}). Save it in ELAN.") from error
    labels, videos = Labels(path, "table"), Videos(path)
    linked = [descriptor.attrib for descriptor in document.iter("MEDIA_DESCRIPTOR")]
    media = min(linked, key=lambda medium: "audio" in medium.get("MIME_TYPE", ""), default={})
    urls = filter(None, map(media.get, ("RELATIVE_MEDIA_URL", "MEDIA_URL")))
    paths = [name.removeprefix("./") for url in urls for name in paths_of(url)]
    video = videos.first_of(*paths) if paths else videos.named_like(path.name)
    slots = {
        slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in document.iter("TIME_SLOT")
    }
    by_id = {node.get("ANNOTATION_ID"): node for node in document.iterfind("TIER/ANNOTATION/*")}
    tiers: dict[str, None] = {}
    for tier in document.iter("TIER"):
        for annotation in tier.iterfind("ANNOTATION/*"):
            with labels.row(place := f"annotation {annotation.get('ANNOTATION_ID')}"):
                aligned = annotation
                for _ in range(_MOST_PARENTS):  # one that refers to another has that one's times
                    aligned = by_id.get(aligned.get("ANNOTATION_REF", ""), aligned)
                origin = number(media.get("TIME_ORIGIN", 0), "video's offset")
                window = [
                    number(slots.get(aligned.get(slot)), "time") + origin
                    for slot in ("TIME_SLOT_REF1", "TIME_SLOT_REF2")
                ]
                example = Example(video, annotation.findtext("ANNOTATION_VALUE", ""), (), place)
                add_example(labels, example, [window], timed, rate=1000)
                tiers[tier.get("TIER_ID", "")] = None
    _admit_tiers(path, list(tiers))
    return labels


def separator_of(text: str) -> str | None:
    """None if it is not ELAN's delimited text, which may have no header to tell it by."""
    lines = [line[:10_000] for line in text[:100_000].split("\n") if line.strip()]
    linked = any(_MEDIA_LINE.match(line.lstrip('"')) for line in lines[:3])
    first = [line for line in lines if not line.lstrip('"').startswith("#")][:2]
    for separator in "\t,;" * bool(first):
        cells, *others = (next(csv.reader([line], delimiter=separator)) for line in first)
        if _is_header(cells):
            return None if "video" in map(str.lower, cells) else separator
        # A name and two times could be anyone's table without its header, or its title.
        at, formats = _times_in(cells)
        more = linked or len(formats) > 1 or cells[1:at] == [""] or _documents(cells)
        if formats and more and all(_times_in(row)[1] for row in others):
            return separator
    return None


def _is_header(row: list[str]) -> bool:
    return sum(bool(_TIME_TITLE.fullmatch(cell)) for cell in row) >= 2


def read_delimited(path: Path, text: str, separator: str, timed: bool) -> Labels:
    labels, videos, tiers = Labels(path, "table"), Videos(path), dict[str, None]()
    header: list[str] = []
    document, media, after_media = path.name, "", False
    origin = 0.0
    for count, row in _rows(path, text, separator):
        linked = _MEDIA_LINE.match(row[0])
        if linked and not after_media:  # the first is the master
            media, origin = videos.first_of(*paths_of(linked[1])), int(linked[2]) / 1000
            if origin:
                warn(f"{path}: the offset of {media}, {origin:g} s, was added to its times.")
        after_media = bool(linked)
        if linked:
            continue
        if not any(row[1:]) and _documents(row):
            document, media, origin = row[0].lstrip("#"), "", 0.0
        elif _is_header(row):
            header = row
        else:
            video = media or videos.named_like([document, *_documents(row)][-1])
            annotations = []
            with labels.row(place := f"row {count}"):
                annotations = list(_by_column(header, row)) if header else [_by_row(row)]
            for annotation in annotations:
                with labels.row(place):
                    example = Example(video, re.sub(r"\[a\d+\]$", "", annotation.text), (), place)
                    add_example(
                        labels,
                        example,
                        [[annotation.start + origin, annotation.end + origin]],
                        timed,
                    )
                    tiers[annotation.tier] = None
    _admit_tiers(path, list(tiers))
    return labels


def _rows(path: Path, text: str, separator: str) -> list[Row]:
    # With tabs it quotes only the lines that name files, and a quotation mark is only text.
    if separator == "\t":
        text = re.sub(r'(?m)^"(#.*)"\t*$', r"\1", text)
    return split_rows(path, list(io.StringIO(text)), 1, separator, quoted=separator != "\t")


def _by_column(header: list[str], row: list[str]) -> Iterator[_Annotation]:
    times: dict[str, list[str]] = {}
    texts = []
    for title, cell in itertools.zip_longest(header, row, fillvalue=""):
        if time := _TIME_TITLE.fullmatch(title):
            times.setdefault(time[1].lower(), []).append(cell)
        elif cell and title.lower() not in _NOT_TIERS and not _documents([cell]):
            texts.append((title, cell))
    if not texts:
        raise ValueError("its sentence is empty")
    start, end = _span(times)
    return (_Annotation(tier, start, end, text) for tier, text in texts)


def _by_row(row: list[str]) -> _Annotation:
    """Tier and participant; start, end and duration, each in every format chosen; the text."""
    at, formats = _times_in(row)
    count = len(formats)
    start, end = _span({form: row[at + n :: count] for n, form in enumerate(formats)})
    rest = row[at + 2 * count :]
    if len(rest) > count and list(map(_format, rest[:count])) == formats:
        rest = rest[count:]
    return _Annotation(row[0] if at else "", start, end, "".join(rest[:1]))


def _times_in(row: list[str]) -> tuple[int, list[str]]:
    """Where the start is, and its formats, which the end repeats."""
    looks = list(map(_format, row[:20]))
    options = [
        (at, looks[at : at + count])
        for count in range(len(_FORMATS), 0, -1)
        for at in range(3)
        if looks[at : at + count] == looks[at + count : at + 2 * count]
    ]
    for at, formats in options:
        if formats and formats == [form for form in _FORMATS if form in formats]:
            return at, formats
    return 0, []


def _span(times: dict[str, list[str]]) -> tuple[float, float]:
    for name in ("hh:mm:ss.ms", "ss.msec", "msec"):
        if len(cells := times.get(name, [])) >= 2:
            start, end = map(_milliseconds if name == "msec" else parse_time, cells[:2])
            return start, end
    raise ValueError("it has no start and end, in seconds or as clock times")


def _milliseconds(cell: str) -> float:
    """They are whole, so a comma or point is a spreadsheet's, between thousands."""
    return number(re.sub(r"[,.\s](?=\d{3}(?![\dEe]))", "", cell), "time") / 1000


def _format(cell: str) -> str:
    return next((name for name, looks in _FORMATS.items() if re.fullmatch(looks, cell)), "")


def _documents(row: list[str]) -> list[str]:
    return [cell for cell in row if cell.lower().endswith(".eaf")]


def _admit_tiers(path: Path, tiers: list[str]) -> None:
    if len(tiers) > 1:
        warn(
            f"{path}: the annotations of {len(tiers)} tiers were all taken as sentences "
            f"({', '.join(tiers)[:200]}). To leave some out, export only the others."
        )
