"""Whether wordings of one thing give the same list, and whether opposites give another.

Agreement is the F1 of one list against the other, at IoU 0.5. The wordings are model-written.
"""

import itertools
import warnings

import numpy as np

import vidwhen
from benchmarks.common import DATA
from vidwhen.core.spans import iou

WORDINGS = {
    "cameras/one-by-one-person-detection.mp4": [
        ["a person enters", "somebody walks in", "someone comes into the room", "alguien entra"],
        ["a person leaves", "somebody walks out", "someone exits the room", "alguien sale"],
        ["an empty room", "nobody is there", "the room is empty", "una habitación vacía"],
    ],
    "cameras/bottle-detection.mp4": [
        ["a bottle is picked up", "someone takes a bottle", "jemand nimmt eine Flasche"],
        ["a bottle is put down", "someone leaves a bottle", "jemand stellt eine Flasche hin"],
    ],
    "cameras/car-detection.mp4": [
        ["a car", "a car passes", "a car drives by", "une voiture passe"]
    ],
    "falls/fall-01-cam0.mp4": [["a person falls over", "someone collapses", "un hombre se cae"]],
}


def agreement(first, second):
    """Two empty lists do not agree, since every one of these does happen."""
    if not (first and second):
        return 0
    overlaps = iou(np.array(first)[:, None], np.array(second)) >= 0.5
    return 2 * min(overlaps.any(axis=0).sum(), overlaps.any(axis=1).sum()) / len(first + second)


if __name__ == "__main__":
    warnings.simplefilter("ignore", vidwhen.VidwhenWarning)
    alike, unlike = [], []
    for name, groups in WORDINGS.items():
        video = vidwhen.Video(DATA / name)
        lists = [[[(m.start, m.end) for m in video.find(t, all=True)] for t in g] for g in groups]
        for texts, group in zip(groups, lists, strict=True):
            alike += (scores := [agreement(group[0], other) for other in group[1:]])
            print(f"{texts[0]} ({len(group[0])}):", *(f"{score:.2f}" for score in scores))
        for one, other in itertools.combinations(lists[:2], 2):
            unlike += itertools.starmap(agreement, zip(one, other, strict=True))
    print(f"Wordings: {np.mean(alike):.2f} ({len(alike)}). Opposites: {np.mean(unlike):.2f}.")
