"""One picture with a crop of each thing, under headings."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Progress
from vidwhen.core.sentence import printable
from vidwhen.core.timeparse import format_time
from vidwhen.core.video import Recording
from vidwhen.counting.drawing import LINE_COLOUR, font
from vidwhen.counting.footage import Footage, View
from vidwhen.counting.tally import Tally, longest
from vidwhen.tracking.crops import crops_at, square_round

MAX_TILES = 2000

_SIDE, _MARGIN, _LINE, _HEADING = 160, 6, 15, 32  # pixels
_PAPER, _INK, _BLANK = "white", "#202124", "#d0d0d0"


@dataclass(frozen=True)
class Tile:
    """A crop, and the lines of its caption."""

    view: View
    caption: Sequence[str]


def clock_of(recorded_at: str | None, seconds: float) -> str:
    return recorded_at[:19].replace("T", " ") if recorded_at else format_time(seconds)


def sections_of(footage: Footage, tallies: Sequence[Tally]) -> list[tuple[str, list[Tile]]]:
    """Each crossing and each entry, or with no line or zone each individual."""
    several, sections = len(footage.by_path) > 1, []

    def section(heading: str, views: list[View]) -> tuple[str, list[Tile]]:
        captions = (
            [
                clock_of(view.recorded_at, view.time),
                f"#{view.track}" + f" in {Path(view.recording.path).name}" * several,
            ]
            for view in views
        )
        return f"{heading}: {len(views):,}", list(map(Tile, views, captions))

    for tally in tallies:
        text = tally.choice.text
        for line, way in tally.ways:
            views = [passage.view for passage in tally.passages_at(line, way)]
            sections.append(section(f"{text}, line {line.name}, {way}", views))
        for zone in tally.zones:
            views = [passage.view for passage in tally.passages_at(zone)]
            sections.append(section(f"{text}, into zone {zone.name}", views))
        if not (tally.ways or tally.zones):
            sections.append(section(text, [longest(t).best_view() for t in tally.things.values()]))
    return sections


def draw_sheet(
    path: Path, sections: Sequence[tuple[str, Sequence[Tile]]], progress: Progress
) -> None:
    every = [tile for _, tiles in sections for tile in tiles]
    if len(every) > MAX_TILES:
        raise VidwhenError(
            f"{path}: would hold {len(every):,} crops, over the limit of {MAX_TILES:,}. Make a "
            "sheet of a shorter period, with --since and --until."
        )
    widest = max((len(tiles) for _, tiles in sections), default=0)
    columns = max(min(widest, max(8, math.isqrt(len(every)))), 4)
    lines = max((len(tile.caption) for tile in every), default=0)
    across, down = _SIDE + _MARGIN, _SIDE + lines * _LINE + 2 * _MARGIN
    heights = [_HEADING + math.ceil(len(tiles) / columns) * down for _, tiles in sections]
    sheet = Image.new("RGB", (columns * across + _MARGIN, sum(heights) + _MARGIN), _PAPER)
    pen, top = ImageDraw.Draw(sheet), 0
    places = defaultdict[Recording, list[tuple[View, int, int]]](list)
    for (heading, tiles), height in zip(sections, heights, strict=True):
        pen.text((_MARGIN, top + 8), _fitted(heading, 16, sheet.width), _INK, font(16))
        for number, tile in enumerate(tiles):
            x, y = _MARGIN + number % columns * across, top + _HEADING + number // columns * down
            pen.rectangle((x, y, x + _SIDE - 1, y + _SIDE - 1), _BLANK)
            places[tile.view.recording].append((tile.view, x, y))
            for line, text in enumerate(tile.caption):
                pen.text(
                    (x, y + _SIDE + 2 + line * _LINE), _fitted(text, 12, _SIDE), _INK, font(12)
                )
        top += height
    with progress(f"Drawing {path.name}", len(every)) as advance:
        for recording, views in places.items():
            _paste(sheet, recording, views)
            advance(len(views))
    with atomic_write(path) as file:
        sheet.save(file, "PNG" if path.suffix.lower() == ".png" else "JPEG", quality=90)


def _paste(sheet: Image.Image, recording: Recording, views: list[tuple[View, int, int]]) -> None:
    if recording.missing:
        warn(f"{recording.path}: is missing or has changed, so its crops are blank.")
        return
    wanted = [(view.time, view.box) for view, _, _ in views]
    crops = crops_at(Path(recording.path), recording.info, wanted, _SIDE)
    for (view, x, y), pixels in zip(views, crops, strict=True):
        crop = Image.fromarray(pixels)
        # Several things can be in one crop, so the one that is meant is outlined.
        size = recording.info.width, recording.info.height
        square = square_round(view.box, *size)
        corners = (np.reshape(view.box, (2, 2)) * size - square[:2]) / (square.width, square.height)
        ImageDraw.Draw(crop).rectangle((corners * _SIDE).ravel().tolist(), None, LINE_COLOUR)
        sheet.paste(crop, (x, y))


def _fitted(text: str, size: int, width: int) -> str:
    """The middle is left out, since files' names differ at their ends."""
    text = shown = printable(" ".join(text.split()))
    keep = min(len(text), width // 4) // 2
    while font(size).getlength(shown[: 4 * width]) > width - _MARGIN and keep > 1:
        shown, keep = f"{text[:keep]}\N{HORIZONTAL ELLIPSIS}{text[-keep:]}", keep - 1
    return shown
