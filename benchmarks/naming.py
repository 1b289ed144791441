"""How well tracks are named, and the fit of `NamingParams`: python -m benchmarks.naming

labels/kinds.csv (model-labelled) says what all moving tracks of a camera are and are not, from the
`shortest` number of seconds on. Where that is blank, the tracks are those that match a human's.
Each is also asked with the detector's name taken away, as for what only motion shows.
"""

import csv
import itertools
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import DATA
from vidwhen.core.boxes import box_iou
from vidwhen.counting.mot import read_mot
from vidwhen.encoders.load import load_encoder
from vidwhen.media.probe import probe
from vidwhen.tracking.naming import Namer, NamingParams
from vidwhen.tracking.tracked import track_video

LABELS = Path(__file__).with_name("labels")
MOST_TRACKS = 20
GRID = {
    "sharpness": (70, 100, 130, 160),
    "background": (0, 0.15, 0.3, 0.5),
    "common": (0, 0.75, 1.5, 2.5),
    "detected_group": (0, 1.5, 3, 5),
    "detected_kind": (0, 1, 2, 3),
    "asked": (0, 1, 2, 3),
}


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def human_tracks(video):
    return read_mot(video.parent / "tracks" / f"{video.stem}.txt", probe(video)).tracks


@cache
def cameras():
    """For each video: its tracks, and the texts with whether they are true."""
    found = {}
    for row in rows_of(LABELS / "kinds.csv"):
        video = DATA / row["video"]
        tracks = [track for track in track_video(video, load_encoder()).tracks if track.moves]
        if row["shortest"]:
            tracks = [track for track in tracks if track.end - track.start >= int(row["shortest"])]
        else:
            people = human_tracks(video)
            tracks = [track for track in tracks if any(_shows(track, each) for each in people)]
        texts = {
            text: truth == "is" for truth in ("is", "is_not") for text in row[truth].split("|")
        }
        tracks = tracks[:: -(-len(tracks) // MOST_TRACKS)]
        found[video.name] = tracks + [replace(track, name="", score=0) for track in tracks], texts
    return found


def _shows(track, person):
    time = track.crop_times[0]
    there = person.start <= time <= person.end
    return there and box_iou(person.boxes_at([time]), track.crop_boxes[:1])[0, 0] > 0.5


@cache
def chances(params):
    """For each video, [texts, tracks] scores of the true texts, and of the false."""
    namer, found = Namer(load_encoder(), params=params), {}
    for name, (tracks, texts) in cameras().items():
        scores = np.array([namer.scores(tracks, [text])[:, 0] for text in texts])
        truths = np.array(list(texts.values()))
        found[name] = scores[truths], scores[~truths]
    return found


def fitted(without=None):
    """By log loss on the other cameras, one weight at a time, from the middle of the grid."""

    def loss(params):
        pairs = (pair for name, pair in chances(params).items() if name != without)
        return -sum(np.log(1e-3 + yes).mean() + np.log(1.001 - no).mean() for yes, no in pairs)

    best = NamingParams(**{name: values[1] for name, values in GRID.items()})
    for name, values in itertools.chain(*[GRID.items()] * 2):
        best = min((replace(best, **{name: value}) for value in values), key=loss)
    return best


def main():
    print(f"Fitted on all: {fitted()}\n")
    print(
        "| camera, left out | tracks | counted | wrong names refused | the same, by crops alone |"
    )
    print("|---|---|---|---|---|")
    table = []
    for name, (tracks, _) in cameras().items():
        yes, no = (np.hsplit(scores >= 0.5, 2) for scores in chances(fitted(name))[name])
        table.append(row := [share.mean() for part in (0, 1) for share in (yes[part], ~no[part])])
        print(
            f"| {name} | {len(tracks) // 2} | {{:.0%}} | {{:.0%}} | {{:.0%}}, {{:.0%}} |".format(
                *row
            )
        )
    print("| mean | | {:.0%} | {:.0%} | {:.0%}, {:.0%} |".format(*np.mean(table, axis=0)))


if __name__ == "__main__":
    main()
