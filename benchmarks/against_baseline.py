"""Speed and accuracy beside the baseline, in one run, as whole processes with cold caches.

python -m benchmarks.against_baseline [reels] [four-reels] [charades-videos] [cameras]
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.common import DATA, SHARED, VIDWHEN, cold_cache, run
from benchmarks.hd_sets import write_table
from vidwhen.features.quality import QUALITIES

METRICS = ("R1@0.5", "R1@0.7", "mIoU")


def label_table(name, scratch):
    if name == "cameras":  # they have no labels, so only speed is measured
        rows = [f"{video},a person walks by\n" for video in sorted(DATA.glob("cameras/*.mp4"))]
        (scratch / "cameras.csv").write_text("video,text\n" + "".join(rows))
        return scratch / "cameras.csv"
    if name == "four-reels":  # a fifth of the time
        with (DATA / "reels/test.csv").open(newline="") as file:
            rows = [row | {"video": DATA / "reels" / row["video"]} for row in csv.DictReader(file)]
        write_table(scratch / "four.csv", rows[:48])
        return scratch / "four.csv"
    return DATA / {"reels": "reels/test.csv", "charades-videos": "charades-videos/labels.csv"}[name]


def compare(name, scratch):
    labels, answers = label_table(name, scratch), scratch / "answers.jsonl"
    commands = {"baseline": (sys.executable, SHARED / "reference_pipeline.py", labels, answers)}
    for quality in QUALITIES:
        commands[quality] = (*VIDWHEN, "predict", labels, "--out", answers, "--quality", quality)
    print(f"\n| {name} | seconds | speed | {' | '.join(METRICS)} | 95% interval at 0.5 |")
    seconds, blind = {}, {}
    for system, command in commands.items():
        with cold_cache() as environment:
            seconds[system] = run(*command, environment=environment).seconds
        cells = [system, f"{seconds[system]:.1f}", f"{seconds['baseline'] / seconds[system]:.1f}x"]
        if name != "cameras":
            scored = run(*VIDWHEN, "eval", labels, "--predictions", answers, "--json")
            report = json.loads(scored.output)
            cells += [f"{report['metrics'][metric]:.1f}" for metric in METRICS]
            cells.append("{:.0f}-{:.0f}".format(*report["intervals"]["R1@0.5"]))
            blind = report["blind"]
        print("|", " | ".join(cells), "|", flush=True)
    for guess, metrics in blind.items():
        print(f"| blind: {guess} | | |", " | ".join(f"{metrics[m]:.1f}" for m in METRICS), "| |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or ("reels", "charades-videos", "cameras"):
            compare(name, Path(folder))
