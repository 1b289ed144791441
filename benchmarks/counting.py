"""The accuracy of `count` on data/outdoor: python -m benchmarks.counting [--details]

Each camera's tracks are named with weights that were fitted on the other cameras. The plain
baseline is blobs.py, which counts whatever moves. The blind one sees no picture: it gives the other
cameras' rate of crossings at even times, and their median for a row of counts.csv.

Two rows of counts.csv overlook two seated people in shanghaitech-01-0014. They count as misses.
"""

import sys
from functools import cache

import numpy as np

from benchmarks.blobs import blob_tracks
from benchmarks.common import DATA
from benchmarks.naming import fitted, human_tracks, rows_of
from vidwhen.api.footage import select, track
from vidwhen.core.boxes import centres
from vidwhen.core.period import Period
from vidwhen.core.progress import silent
from vidwhen.core.track import Tracks
from vidwhen.counting.choosing import choose, pooled
from vidwhen.counting.footage import Footage, Part
from vidwhen.counting.places import as_lines, as_zones
from vidwhen.counting.tally import Tally
from vidwhen.encoders.load import load_encoder
from vidwhen.media.probe import probe
from vidwhen.tracking.naming import Namer

OUTDOOR = DATA / "outdoor"
WITH_PEOPLE = ("pets09-s2l1.mp4", "mot16-09.mp4", "kitti-17.mp4")
UPRIGHTS, WITHIN_SECONDS = (0.3, 0.5, 0.7), 1
MOUSE_ZONE = "0,0.6,0.35,0.4"


@cache
def tracked(video):
    return track(select(video, None, Period(), None, silent), None, silent)


@cache
def blobs(video):
    recording = select(video, None, Period(), None, silent).stretches[0][0]
    return Footage(
        [[Part(recording, Tracks(tuple(blob_tracks(video)), 0, recording.info.duration))]]
    )


def ours(name, text, places=()):
    footage, namer = tracked(OUTDOOR / name).footage, Namer(load_encoder(), params=fitted(name))
    scores = namer.scores([stay.track for thing in footage.things for stay in thing], [text])
    return _count(footage, text, pooled(footage.things, scores), places)


def plain(name, text, places=()):
    footage = blobs(OUTDOOR / name)
    return _count(footage, text, np.ones((len(footage.things), 1)), places)


def _count(footage, text, scores, places):
    return Tally(footage, *choose(footage, [text], scores, ()), places).count(None)


def true_crossings(name):
    """Each time that the middle of a human's box changes side. None of vidwhen's rules apply."""
    found = []
    for person in human_tracks(OUTDOOR / name):
        for x in UPRIGHTS:
            right = centres(person.boxes)[:, 0] > x
            for step in np.flatnonzero(right[1:] != right[:-1]) + 1:
                found.append((f"{x}", "right" if right[step] else "left", person.times[step]))
    return found


def counted_crossings(method, name):
    count = method(name, "person", as_lines({x: (x, 0, x, 1) for x in UPRIGHTS}))
    return [(crossing.line, crossing.direction, crossing.time) for crossing in count.crossings]


def blind_crossings(name):
    others = [other for other in WITH_PEOPLE if other != name]
    rate = np.mean([len(true_crossings(o)) / probe(OUTDOOR / o).duration for o in others])
    ways = [(f"{x}", direction) for x in UPRIGHTS for direction in ("left", "right")]
    seconds = probe(OUTDOOR / name).duration
    times = np.linspace(0, seconds, round(rate * seconds / len(ways)) + 2)[1:-1]
    return [(*way, time) for way in ways for time in times]


def f1(found, truth):
    """Each true crossing, in time order, takes the earliest that is still free and in time."""
    free, hits = sorted(found), 0
    for *way, time in sorted(truth):
        near = (c for c in free if list(c[:2]) == way and abs(c[2] - time) <= WITHIN_SECONDS)
        if match := next(near, None):
            free.remove(match)
            hits += 1
    return 2 * hits / (len(found) + len(truth))


def answer(method, row):
    count = method(row["video"], row["object"], as_lines([row["line"]] if row["line"] else []))
    if row["kind"] == "crossing":
        return next(way.count for way in count.lines if way.direction == row["direction"])
    return count.total if row["kind"] == "total" else count.most_at_once


def blind_answer(row, rows):
    alike = (r for r in rows if r["kind"] == row["kind"] and r["video"] != row["video"])
    return round(np.median([int(other["count"]) for other in alike]))


def main():
    def show(title, target, *cells):
        print(f"| {title} | {' | '.join(map(str, cells))} | {target} |", flush=True)

    print("| | blind | plain | vidwhen | target |\n|---|---|---|---|---|")
    for name in WITH_PEOPLE:
        found = [blind_crossings(name), *(counted_crossings(m, name) for m in (plain, ours))]
        show(
            f"Crossings in {name}, F1", 0.9, *(f"{f1(f, true_crossings(name)):.2f}" for f in found)
        )
    rows = rows_of(OUTDOOR / "counts.csv")
    truth = np.array([int(row["count"]) for row in rows])
    answers = np.array([[blind_answer(r, rows), answer(plain, r), answer(ours, r)] for r in rows])
    right = np.abs(answers - truth[:, None]) <= 0.1 * truth[:, None]
    show(f"Rows of counts.csv within 10%, of {len(rows)}", len(rows) - 2, *right.sum(axis=0))
    for name, text, target in (
        ("overhead-road.mp4", "car", 5),
        (WITH_PEOPLE[0], "person", "under 28"),
    ):
        blind = blind_answer({"kind": "total", "video": name}, rows)
        show(
            f"Total of {text} in {name}",
            target,
            blind,
            *(m(name, text).total for m in (plain, ours)),
        )
    zones = [m("lab-mouse.mp4", "mouse", as_zones(MOUSE_ZONE)).zones[0] for m in (plain, ours)]
    by_area = probe(OUTDOOR / "lab-mouse.mp4").duration * 0.35 * 0.4
    seconds = (f"{s:.1f}" for s in (by_area, *(zone.seconds for zone in zones)))
    show("The mouse's seconds in its corner", "18 to 24", *seconds)
    if "--details" in sys.argv:
        print(f"\nThe mouse entered {zones[1].entries} times.")
        for row, got, is_right in zip(rows, answers[:, 2], right[:, 2], strict=True):
            if not is_right:
                print(f"Wrong: {' '.join(filter(None, row.values()))}, got {got}")


if __name__ == "__main__":
    main()
