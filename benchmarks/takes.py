"""Accuracy on continuous footage, beside the blind guesses that `vidwhen eval` reports.

python -m benchmarks.takes [QUALITY...]
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.common import DATA, VIDWHEN, run
from benchmarks.fit_takes import TUNED_UNTIL

METRICS = ("R1@0.5", "R1@0.7", "mIoU")


def untuned_cameras(scratch):
    """The people camera's later visits, which no weight was fitted to."""
    ((stem, start),) = TUNED_UNTIL.items()
    with (DATA / "cameras/labels.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["video"] == f"{stem}.mp4"]
    with (scratch / "later.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"video": DATA / "cameras" / row["video"]} for row in rows)
    return scratch / "later.csv", "--from", start


def report(name, quality, *arguments):
    scored = json.loads(run(*VIDWHEN, "eval", *arguments, "--quality", quality, "--json").output)
    listed = scored["list"]
    blind = max(scored["blind"].items(), key=lambda pair: pair[1]["R1@0.5"])
    blind_list = max(listed["blind"].items(), key=lambda pair: pair[1]["metrics"]["F1"])
    print(
        f"{name}, {quality}:",
        *(f"{metric} {scored['metrics'][metric]:.1f}" for metric in METRICS),
        f"(interval: {(scored['intervals'] or {}).get('R1@0.5')});",
        f"blind, {blind[0]}: {blind[1]['R1@0.5']:.1f}\n   every match: {listed['metrics']}",
        f"of {listed['labelled']}; blind, {blind_list[0]}: F1 {blind_list[1]['metrics']['F1']}",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sets = {
            "home video, train": (DATA / "takes/train.csv",),
            "home video, test": (DATA / "takes/test.csv",),
            "brief events": (DATA / "charades-videos/brief-events.csv",),
            "falls": (DATA / "falls/labels.csv",),
            "cameras": (DATA / "cameras/labels.csv",),
            "cameras, not tuned on": untuned_cameras(Path(folder)),
        }
        for quality in sys.argv[1:] or ("fast", "balanced", "best"):
            for name, arguments in sets.items():
                report(name, quality, *arguments)
