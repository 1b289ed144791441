"""Count people, vehicles, animals or anything else: in all, across lines and in zones."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

import vidwhen
from vidwhen.cli import arguments, footage
from vidwhen.cli.terminal import print_json, print_table, tell
from vidwhen.core.cache import short_key
from vidwhen.core.files import cache_home
from vidwhen.core.sentence import quote
from vidwhen.core.timeparse import format_time

if TYPE_CHECKING:
    from vidwhen.api.counting import Counts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, path = parser.add_argument, arguments.path
    add("path", metavar="PATH", type=path, help="a video or a folder")
    add("texts", metavar="TEXT", nargs="+", help='a kind of thing: person, vehicle, "a red car"')
    several: Any = {"action": "append", "default": []}
    add("--line", metavar="[NAME=]X1,Y1,X2,Y2", **several, help="count what crosses it, each way")
    add("--zone", metavar="[NAME=]X,Y,W,H", **several, help="or 3+ points: entries and time in it")
    add("--every", metavar="TIME", type=arguments.time, help="a row for each interval, e.g. 15m")
    add("--plot", metavar="FILE", type=path, help="the paths and a chart: PNG, JPEG, SVG or PDF")
    add("--render", metavar="FILE", type=path, help="the video with boxes and lines: MP4")
    add("--tracks", metavar="FILE", type=path, help="count the tracks of a MOTChallenge file")
    exports = "csv, tsv, xlsx, json, or txt for MOTChallenge's tracks"
    footage.add_arguments(parser, exports, ("counts", "crossings"))


def run(options: argparse.Namespace) -> int:
    _check(options)
    with footage.chosen(options) as shared:
        places = {"lines": options.line, "zones": options.zone}
        counts = vidwhen.count(
            texts=options.texts, every=options.every, tracks=options.tracks, **places, **shared
        )
    for path in options.export:
        counts.export(path, format=options.format, overwrite=options.overwrite)
    if options.plot:
        counts.plot(options.plot)
    if options.sheet:
        counts.sheet(options.sheet)
    if options.render:
        counts.render(options.render, overwrite=options.overwrite)
    written = list(filter(None, [*options.export, options.plot, options.sheet, options.render]))
    if options.json:
        print_json(counts.to_json() | {"written": list(map(str, written))})
    else:
        _print(counts)
    for path in written:
        tell(f"wrote {path}")
    if not (options.line or options.zone or options.plot or options.json):
        picture = cache_home() / "paths" / f"{short_key(str(options.path))}.jpg"
        picture.parent.mkdir(parents=True, exist_ok=True)
        counts.plot(picture, charts=False)
        tell(f"to choose a --line or a --zone, see the paths and the grid in {picture}")
    return 0


def _check(options: argparse.Namespace) -> None:
    """Before any work."""
    from vidwhen.api.counting import check_charts, check_export
    from vidwhen.counting import tables

    footage.check_outputs(options, options.plot, options.render)
    inputs = [options.path, *filter(None, [options.tracks])]
    for path in options.export:
        check_export(path, options.format, options.overwrite, inputs)
    if options.plot:
        tables.check_target(options.plot, tables.CHARTS, True, inputs)
        check_charts(options.plot, len(options.texts), len(options.line + options.zone))
    if options.sheet:
        tables.check_target(options.sheet, tables.PICTURES, True, inputs)
    if options.render:
        tables.check_target(options.render, tables.VIDEOS, options.overwrite, inputs)


def _print(counts: "Counts") -> None:
    for count in counts:
        parked = f" ({count.parked:,} never moving)" * (count.parked > 0)
        corrected = sum(bool(thing.struck or thing.name) for thing in count.things)
        changes = f", after {corrected:,} corrected on the page" * (corrected > 0)
        print(
            f"{quote(count.text)}: {count.total:,} in all{parked}, "
            f"{count.most_at_once:,} at most at once{changes}"
        )
        for one, other in zip(count.lines[::2], count.lines[1::2], strict=True):
            ways = ", ".join(f"{way.count:,} {way.direction}" for way in (one, other))
            print(f"  line {one.line}: {ways}")
        for zone in count.zones:
            entries = f"{zone.entries:,} {'entry' if zone.entries == 1 else 'entries'}"
            print(f"  zone {zone.zone}: {entries}, {zone.seconds:,.1f} s")
    if counts.every:
        print()
        _print_intervals(counts)


def _print_intervals(counts: "Counts") -> None:
    from vidwhen.counting.rows import number_titles, numbers

    titles = [title.replace("_", " ") for title in number_titles(counts[0])]
    rows = [["from", "text" * (len(counts) > 1), *titles, ""]]
    videos = {interval.video for interval in counts[0].intervals}
    for together in zip(*(count.intervals for count in counts), strict=True):
        for count, interval in zip(counts, together, strict=True):
            when = (interval.recorded_at or "")[:19].replace("T", " ") or format_time(
                interval.start
            )
            if interval.video and len(videos) > 1:
                when = f"{Path(interval.video).name} {when}"
            cells = [f"{n:,.1f}" if isinstance(n, float) else f"{n:,}" for n in numbers(interval)]
            note = "gap: nothing was recorded" if interval.gap else ""
            if not interval.gap and interval.recorded_seconds < 0.98 * (
                interval.end - interval.start
            ):
                note = f"only {format_time(interval.recorded_seconds)} was recorded"
            rows.append([when, count.text * (len(counts) > 1), *(cells or "-" * len(titles)), note])
    print_table(rows, left=(0, 1, len(rows[0]) - 1))
