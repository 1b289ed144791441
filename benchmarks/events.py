"""The accuracy of `events`: python -m benchmarks.events [--details] [--weather]

labels/visits.csv has every visit to 15 cameras, with pauses of under 2 s joined. A row is right if
it is of the same group (person, vehicle, animal) and overlaps a visit at IoU 0.5.
labels/empty-stretches.csv has times, or parts of the picture with leaves, water or a clock, when
nothing happens. Each is cut into a file of its own. Both are model-labelled, from contact sheets.
Each camera's tracks are named with weights that were fitted on the other cameras.

The plain baseline joins the tracks of blobs.py, and is excused from naming them. The blind one says
that each video is one visit. --weather adds copies that FFmpeg has spoilt, and takes some minutes.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.blobs import blob_tracks
from benchmarks.common import DATA
from benchmarks.counting import tracked
from benchmarks.naming import LABELS, cameras, fitted, rows_of
from vidwhen.api.events import Events
from vidwhen.core.cache import short_key
from vidwhen.core.errors import collecting_warnings
from vidwhen.core.files import cache_home
from vidwhen.core.spans import iou
from vidwhen.counting.geometry import merged
from vidwhen.encoders.load import load_encoder
from vidwhen.media.probe import probe
from vidwhen.tracking.naming import Namer
from vidwhen.visits.grouping import DEFAULT_GAP

_NIGHT = "scale=480:-2,hue=s=0,eq=gamma=0.6,lutyuv=y=16+(val-16)*0.35,noise=c0s=14:c0f=t"
_SPECKS = "geq=lum='{}':cb='cb(X,Y)':cr='cr(X,Y)'"
WEATHER = {
    "night": _NIGHT,
    "rain": _NIGHT + "," + _SPECKS.format(
        "lum(X,Y)+110*gt(mod(abs(sin(floor((X+Y/5)/1.5)*12.99+floor(Y/22)*78.2+N*3.7))*43758,1),0.995)"
    ),
    "a moth": _NIGHT + "," + _SPECKS.format(
        "lum(X,Y)+190*exp(-(pow(X-W*(0.5+0.6*sin(T*3.1)*cos(T*7)),2)+pow(Y-H*(0.5+0.6*sin(T*5.3)),2))/60)"
    ),
    "headlights": _NIGHT + "," + _SPECKS.format(
        "min(lum(X,Y)*(1+2.5*exp(-(pow(X/W-(T-0.5)/2.5,2)*30+pow(Y/H-0.6,2)*12))),255)"
    ),
    "a clock": _NIGHT + ",drawtext=text='%{pts\\:hms}':fontsize=28:fontcolor=white:x=10:y=10",
}  # fmt: skip


def cut(video, start, end, filters):
    """Made once, and kept in the cache."""
    name = f"{Path(video).stem}-{start}-{short_key(f'{end} {filters}')[:6]}.mp4"
    if not (path := cache_home() / "benchmarks" / "events" / name).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        source = ("-ss", start, "-to", end, "-i", DATA / video, "-an", "-map_metadata", "-1")
        coding = ("-vf", filters, "-preset", "veryfast", "-crf", "20", "-threads", "1")
        aside = path.with_suffix(".part.mp4")
        command = ("ffmpeg", "-nostdin", "-v", "error", "-y", *source, *coding, aside)
        subprocess.run(list(map(str, command)), check=True)
        aside.replace(path)
    return path


def empty_stretch(row, spoilt="null"):
    x, y, width, height = (row["region"] or "0 0 1 1").split()
    crop = f"crop=floor(iw*{width}/2)*2:floor(ih*{height}/2)*2:iw*{x}:ih*{y}"
    return cut(row["video"], row["start"], row["end"], f"{crop},{spoilt}")


def blind(path):
    return [(0, probe(path).duration, None)]


def plain(path):
    spans = merged(((track.start, track.end) for track in blob_tracks(path)), DEFAULT_GAP)
    return [(*span, None) for span in spans]


def ours(path):
    camera = next((name for name in cameras() if path.name.startswith(Path(name).stem)), None)
    footage = tracked(path)
    footage._namer = Namer(load_encoder(), params=fitted(without=camera))
    with collecting_warnings():
        events = Events(footage, (), DEFAULT_GAP, ())
    return [(event.start, event.end, event.group or "unknown") for event in events]


def f1_of_visits(method, visits, path_of, named=True):
    hits = rows = 0
    for video in dict.fromkeys(visit["video"] for visit in visits):
        found = method(path_of(video))
        rows += len(found)
        for visit in (visit for visit in visits if visit["video"] == video):
            span = float(visit["start"]), float(visit["end"])
            fitting = (row for row in found if not named or row[2] in (None, visit["group"]))
            if match := next((row for row in fitting if iou(row[:2], span) >= 0.5), None):
                found.remove(match)
                hits += 1
            elif method is ours and "--details" in sys.argv:
                print(f"Missed: {video} {span} {visit['group']}", file=sys.stderr)
        if found and method is ours and "--details" in sys.argv:
            print(f"Not there: {video} {found}", file=sys.stderr)
    return f"{2 * hits / (rows + len(visits)):.2f}"


def share_called_empty(method, paths):
    found = list(map(method, paths))
    if method is ours and "--details" in sys.argv:
        for path, rows in zip(paths, found, strict=True):
            print(f"Not empty: {path.name} {rows}\n" * bool(rows), end="", file=sys.stderr)
    return f"{np.mean([not rows for rows in found]):.0%}"


def main():
    def show(title, measure, *arguments, **options):
        cells = [measure(method, *arguments, **options) for method in (blind, plain, ours)]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)

    visits, stretches = (rows_of(LABELS / f"{name}.csv") for name in ("visits", "empty-stretches"))
    print("| | blind | plain | vidwhen |\n|---|---|---|---|")
    show(f"F1 of {len(visits)} visits", f1_of_visits, visits, DATA.joinpath)
    paths = list(map(empty_stretch, stretches))
    show(f"Called empty, of {len(paths)} empty stretches", share_called_empty, paths)
    if "--weather" in sys.argv:
        few = [
            v for v in visits if any(n in v["video"] for n in ("aboda", "intel", "car-detection"))
        ]

        def darkened(video):
            return cut(video, 0, 60, _NIGHT)

        show(
            f"F1 of {len(few)} visits, darkened, unnamed", f1_of_visits, few, darkened, named=False
        )
        for name, filters in WEATHER.items():
            paths = [empty_stretch(stretches[place], filters) for place in (1, 4, 9, 11)]
            show(f"Called empty, of {len(paths)} with {name}", share_called_empty, paths)


if __name__ == "__main__":
    main()
