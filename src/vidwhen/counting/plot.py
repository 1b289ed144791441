"""`count --plot`: the paths on the picture with a grid, and a chart of each count over time."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from vidwhen.core.sentence import printable, quote
from vidwhen.core.timeparse import format_time
from vidwhen.counting.drawing import LINE_COLOUR, ZONE_COLOUR, colour_of
from vidwhen.counting.footage import Footage
from vidwhen.counting.paths import backdrop, paths_of
from vidwhen.counting.places import Line, Zone
from vidwhen.counting.results import Interval
from vidwhen.counting.tally import Tally
from vidwhen.evaluation.figures import saved_figure
from vidwhen.media.stills import still_at

_WIDTH, _TALLEST_PICTURE, _CHART_HEIGHT = 10.0, 6.0, 2.1  # inches
_SERIES, _GAP = ("#1f6fb2", "#e8833a"), "#d9d9d9"
_MOST_TICKS, _MOST_BARS = 8, 150
_LABEL = {"facecolor": "black", "alpha": 0.65, "linewidth": 0, "pad": 2}

_Chart = tuple[str, str, dict[str, list[float]]]
"""A title, a unit, and the values of each series."""


def draw_plot(
    path: Path,
    footage: Footage,
    tallies: Sequence[Tally],
    places: Sequence[Line | Zone],
    intervals: Sequence[list[Interval]],
) -> None:
    """`intervals` has a list for each tally. With none, it draws only the paths."""
    charts = [
        chart
        for tally, rows in zip(tallies, intervals, strict=False)
        for chart in _charts(tally.choice.text, rows)
    ]
    behind = backdrop(footage)
    aspect = (behind[0] if behind else next(footage.parts)).aspect
    heights = [min((_WIDTH - 0.7) / aspect, _TALLEST_PICTURE) + 0.7]
    heights += [_CHART_HEIGHT] * len(charts)
    with saved_figure(path, _WIDTH, sum(heights)) as figure:
        picture, *panels = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        if behind:
            recording, time = behind[0].recording, behind[1]
            pixels = still_at(Path(recording.path), recording.info, time, 720)
            picture.imshow(pixels, extent=(0, 1, 1, 0))
            picture.set_title(printable(Path(recording.path).name), loc="left", fontweight="bold")
        _draw_paths(picture, tallies, aspect)
        for place in places:
            _draw_place(picture, place)
        for axes, chart in zip(panels, charts, strict=True):
            _draw_chart(axes, chart, intervals[0])


def _draw_paths(axes: Axes, tallies: Sequence[Tally], aspect: float) -> None:
    keys = []
    for number, tally in enumerate(tallies):
        paths, colour = paths_of(tally.things.values()), colour_of(number)
        alpha = 0.9 if len(paths) < 60 else 0.45
        axes.add_collection(LineCollection(paths, colors=colour, linewidths=1.2, alpha=alpha))
        ends = np.reshape([path[-1] for path in paths], (-1, 2))
        axes.scatter(ends[:, 0], ends[:, 1], s=14, color=colour)
        keys.append(Line2D([], [], color=colour, marker="o", markersize=4))
    labels = [f"{quote(t.choice.text, 30)}: {len(t.things):,}" for t in tallies]
    axes.legend(keys, labels, loc="upper left", bbox_to_anchor=(0, -0.04), ncols=4, frameon=False)
    axes.set_title("A dot ends each path", loc="right", fontsize=8)
    tenths = np.linspace(0, 1, 11)
    axes.set(xlim=(0, 1), ylim=(1, 0), xticks=tenths, yticks=tenths, aspect=1 / aspect)
    axes.grid(color="white", linewidth=0.6, alpha=0.55)


def _draw_place(axes: Axes, place: Line | Zone) -> None:
    points = np.array(place.points)
    colour = LINE_COLOUR if isinstance(place, Line) else ZONE_COLOUR
    for width, shade in ((4, "black"), (2, colour)):
        outline = Polygon(points, fill=False, edgecolor=shade, linewidth=width, zorder=3)
        axes.add_patch(outline)
    x, y = points.mean(axis=0) if isinstance(place, Zone) else points.T @ [0.92, 0.08]
    axes.text(x, y, place.name[:30], color=colour, ha="center", va="center", bbox=_LABEL, zorder=4)


def _charts(text: str, rows: list[Interval]) -> Iterator[_Chart]:
    first, asked = next((row for row in rows if not row.gap), rows[0]), quote(text, 50)
    lines, zones = first.lines or [], first.zones or []
    for place in range(0, len(lines), 2):
        series = {
            lines[way].direction: [row.lines[way].count if row.lines else 0.0 for row in rows]
            for way in (place, place + 1)
        }
        totals = ", ".join(f"{sum(values):,.0f} {way}" for way, values in series.items())
        yield f"{asked} across line {lines[place].line[:30]}: {totals}", "crossings", series
    for place, zone in enumerate(zones):
        seconds = [row.zones[place].seconds if row.zones else 0 for row in rows]
        entries = sum(row.zones[place].entries for row in rows if row.zones)
        title = f"{asked} in zone {zone.zone[:30]}: {sum(seconds):,.1f} s, entries: {entries:,}"
        yield title, "seconds", {"": seconds}
    if not (lines or zones):
        seen = {"seen": [float(row.total or 0) for row in rows]}
        yield asked, "things", seen | {"most at once": [row.most_at_once or 0 for row in rows]}


def _draw_chart(axes: Axes, chart: _Chart, rows: list[Interval]) -> None:
    title, unit, series = chart
    places, width = np.arange(len(rows) + 1), 0.84 / len(series)
    for number, (name, values) in enumerate(series.items()):
        style: Any = {"color": _SERIES[number], "label": name}
        if len(rows) > _MOST_BARS:
            axes.stairs(values, places, **style)
        else:
            axes.bar(places[:-1] + 0.08 + number * width, values, width, align="edge", **style)
    if any(gaps := [row.gap for row in rows]):
        shade: Any = {"color": _GAP, "label": "not recorded", "linewidth": 0, "step": "post"}
        heights = np.array([*gaps, 0], float)
        axes.fill_between(places, 0, heights, transform=axes.get_xaxis_transform(), **shade)
    step = next(s for s in _tick_steps() if len(rows) / s <= _MOST_TICKS)
    axes.set_xticks(places[:-1:step], _tick_labels(rows[::step]))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    highest = max(itertools.chain(*series.values(), [1]))
    length = format_time(rows[0].end - rows[0].start).removesuffix(".0")
    axes.set(xlim=(0, len(rows)), ylim=(0, 1.08 * highest), ylabel=f"{unit} in {length}")
    axes.set_title(title, loc="left")
    if axes.get_legend_handles_labels()[1]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.96), ncols=3, frameon=False)


def _tick_steps() -> Iterator[int]:
    yield from (1, 2, 4, 6, 12)
    yield from (24 * 2**power for power in itertools.count())


def _tick_labels(rows: list[Interval]) -> list[str]:
    """The day, or the file, stands under a time where it changes."""
    labels, last = [], None
    exact = any(row.recorded_at and row.recorded_at[17:19] != "00" for row in rows)
    for row in rows:
        if row.recorded_at:
            time, under = row.recorded_at[11 : 19 if exact else 16], row.recorded_at[:10]
        else:
            time = format_time(row.start).removesuffix(".0")
            under = printable(Path(row.video or "").name[-20:])
        labels.append(time if under == last else f"{time}\n{under}")
        last = under
    return labels
