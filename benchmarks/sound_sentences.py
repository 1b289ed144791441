"""Telling sentences about what can only be heard from those about what is seen.

python -m benchmarks.sound_sentences [fit]

`fit` first writes the probe anew, from one part of labels/sound-sentences.csv (model-labelled).
The other part is reported, with the captions of real footage, which describe its picture.
"""

import csv
import json
import sys
import warnings
from pathlib import Path

import numpy as np

from benchmarks.common import DATA
from vidwhen.encoders.load import load_encoder
from vidwhen.sounds import wording

RIDGE = 0.2
LINE = 0.4  # between -1 for seen and 1 for heard. A false "heard" hides a picture, so it is high.


def read(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def fit(encoder, rows):
    vectors = np.array([encoder.embed_text(row["text"]) for row in rows], float)
    targets = np.array([2 * int(row["heard"]) - 1 for row in rows], float)
    centred = vectors - vectors.mean(axis=0)
    shares = np.linalg.solve(centred @ centred.T + RIDGE * np.eye(len(rows)), targets)
    weights = centred.T @ shares
    line = LINE - targets.mean() + vectors.mean(axis=0) @ weights
    probe = {"encoder": encoder.info.id, "line": round(line, 4)}
    probe["weights"] = weights.round(4).tolist()
    Path(wording.__file__).with_name(wording.PROBE).write_text(json.dumps(probe) + "\n")


def report(encoder, rows):
    groups = {}
    for row in rows:
        kind = "heard" if row["heard"] == "1" else "seen"
        language = "English" if row["english"] == "1" else "other languages"
        groups.setdefault(f"{kind}, {language}", []).append(row["text"])
    for table in ("reels/val.csv", "outdoor/labels.csv", "takes/test.csv"):
        groups[table] = sorted({row["text"] for row in read(DATA / table)})[:150]
    for name, texts in groups.items():
        by_words, by_both = (
            [text for text in texts if wording.asks_about_sound(text, by)] for by in (None, encoder)
        )
        print(f"{name}: of {len(texts)}, {len(by_both)} taken as heard ({len(by_words)} by words)")
        if not name.startswith("heard") and by_both:
            print(f"  {by_both}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    labelled = read(Path(__file__).with_name("labels") / "sound-sentences.csv")
    if "fit" in sys.argv:
        fit(load_encoder(), [row for row in labelled if row["part"] == "fit"])
    report(load_encoder(), [row for row in labelled if row["part"] == "report"])
