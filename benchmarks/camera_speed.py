"""Indexing large video, against decoding it with plain FFmpeg and against VidXP.

python -m benchmarks.camera_speed FOLDER [speed] [accuracy] [peer=VIDXP]

FOLDER keeps the sets of `hd_sets`. VIDXP is the `vidxp` command of an environment of its own.
"""

import json
import sys
from pathlib import Path

from benchmarks import hd_sets
from benchmarks.common import VIDWHEN, cold_cache, run
from vidwhen.media.probe import probe

SETS = ("takes", "reels", "4k", "far-keys", "camera")


def index(videos, quality="balanced"):
    """The run, and the library's bytes."""
    with cold_cache() as environment:
        library = Path(environment["VIDWHEN_HOME"], "library")
        flags = ("--library", library, "--quality", quality)
        done = run(*VIDWHEN, "index", *videos, *flags, environment=environment)
        return done, sum(path.stat().st_size for path in library.iterdir() if path.is_file())


def speed(folder):
    print("| set | footage s | FFmpeg s | index s | against FFmpeg | x real time | peak MB | fast |")
    for name in SETS:
        videos = hd_sets.make(folder, name)
        length = sum(probe(video).duration for video in videos)
        commands = (("ffmpeg", "-v", "error", "-i", video, "-f", "null", "-") for video in videos)
        alone = sum(run(*command).seconds for command in commands)
        (done, size), (fast, _) = index(videos), index(videos, "fast")
        cells = f"{length:.0f} | {alone:.1f} | {done.seconds:.1f} | {alone / done.seconds:.1f}"
        cells += f" | {length / done.seconds:.1f} | {done.peak_megabytes:.0f}"
        print(f"| {name} | {cells} | {alone / fast.seconds:.1f} | {size / 1e6:.2f} MB", flush=True)


def accuracy(folder):
    for name in ("takes", "reels"):
        hd_sets.make(folder, name)
        for table in ("own-size.csv", "labels.csv"):
            report = json.loads(run(*VIDWHEN, "eval", folder / name / table, "--json").output)
            blind = max(own["R1@0.5"] for own in report["blind"].values())
            recalls = [report["metrics"][metric] for metric in ("R1@0.5", "R1@0.7", "mIoU")]
            print(f"{name}, {table}: {recalls} of {report['queries']}; blind {blind}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[2:] or ("speed", "accuracy"):
        {"speed": speed, "accuracy": accuracy}[part](Path(sys.argv[1]).absolute())
