"""Speed and accuracy beside VidXP 0.4.0, which uses the same encoder.

python -m benchmarks.against_vidxp FOLDER VIDXP [speed] [accuracy]

FOLDER keeps the sets of `hd_sets`, and VidXP's model and index. VIDXP is the command of an
environment of its own, with `vidxp[scene]`. Its answer is the first moment that its best ten frames
make. `accuracy` asks the index that `speed` left.
"""

import csv
import json
import os
import shutil
import sys
import time
from pathlib import Path

from benchmarks import hd_sets
from benchmarks.camera_speed import index
from benchmarks.common import VIDWHEN, run
from vidwhen.media.probe import probe

NO_TELEMETRY = {"ANONYMIZED_TELEMETRY": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}
VIDEOS = 4


class Vidxp:
    def __init__(self, command, folder):
        self._command, self.folder = command, folder

    def __call__(self, *arguments):
        flags = ("--data-dir", self.folder, "--format", "json", "--quiet")
        return run(self._command, *flags, *arguments, environment=os.environ | NO_TELEMETRY).output

    def index(self, video):
        media = json.loads(self("media", "import", video, "--json"))["media_id"]
        self("index", "create", media, "-m", "scene")
        return media


def speed(vidxp, videos):
    """Its worker is left running and its model loaded beforehand, which favours it."""
    shutil.rmtree(vidxp.folder / "repositories", ignore_errors=True)
    vidxp("init")
    vidxp("prepare", "-m", "scene", "--yes")
    began = time.perf_counter()
    ids = {video.name: vidxp.index(video) for video in videos}
    theirs = time.perf_counter() - began
    (vidxp.folder / "ids.json").write_text(json.dumps(ids))
    vidxp("jobs", "stop-worker")
    ours, length = index(videos)[0].seconds, sum(probe(video).duration for video in videos)
    print(f"{length:.0f} s: VidXP {theirs:.1f} s, vidwhen {ours:.1f} s, {theirs / ours:.1f}x")


def accuracy(vidxp, videos):
    ids, folder = json.loads((vidxp.folder / "ids.json").read_text()), videos[0].parent
    with (folder / "labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["video"] in ids]
    hd_sets.write_table(labels := folder / "peer.csv", rows)
    with (answers := folder / "peer.jsonl").open("w") as file:
        for video, text in dict.fromkeys((row["video"], row["text"]) for row in rows):
            found = vidxp("search", "scene", text, "--media-id", ids[video], "-k", 10, "--json")
            keys = ("start", "end", "score")
            moments = [{key: own[key] for key in keys} for own in json.loads(found)["moments"]]
            print(json.dumps({"video": video, "text": text, "moments": moments}), file=file)
    report = json.loads(run(*VIDWHEN, "eval", labels, "--compare", answers, "--json").output)
    print("vidwhen:", report["metrics"], "\nVidXP:", report["comparison"]["metrics"])
    print(f"blind, of {report['queries']}:", {k: v["R1@0.5"] for k, v in report["blind"].items()})


if __name__ == "__main__":
    root = Path(sys.argv[1]).absolute()
    peer = Vidxp(sys.argv[2], root / "vidxp")
    try:
        for part in sys.argv[3:] or ("speed", "accuracy"):
            {"speed": speed, "accuracy": accuracy}[part](peer, hd_sets.make(root, "takes")[:VIDEOS])
    finally:
        peer("jobs", "stop-worker")
