"""Indexing large video, against decoding it with plain FFmpeg.

python -m benchmarks.camera_speed FOLDER speed|accuracy [SET...]

FOLDER keeps the sets of `hd_sets`.
"""

import json
import sys
from pathlib import Path

from benchmarks import hd_sets
from benchmarks.common import VIDWHEN, cold_cache, run
from benchmarks.footage import repeated
from vidwhen.media.probe import probe

# How often each set is looped, so that starting the process is a small part of the time.
LOOPS = {"takes": 1, "reels": 1, "4k": 4, "far-keys": 1, "camera": 4}
TIMED_REELS = 2


def index(videos):
    """The run, and the library's bytes."""
    with cold_cache() as environment:
        library = Path(environment["VIDWHEN_HOME"], "library")
        done = run(*VIDWHEN, "index", *videos, "--library", library, environment=environment)
        return done, sum(path.stat().st_size for path in library.iterdir() if path.is_file())


def speed(folder, names):
    print("| set | footage s | FFmpeg s | index s | ratio | x real time | peak MB | disk MB |")
    for name in names or LOOPS:
        videos = hd_sets.make(folder, name)[: TIMED_REELS if name == "reels" else None]
        videos = [repeated(video, LOOPS[name]) if LOOPS[name] > 1 else video for video in videos]
        length = sum(probe(video).duration for video in videos)
        commands = (("ffmpeg", "-v", "error", "-i", video, "-f", "null", "-") for video in videos)
        alone = sum(run(*command).seconds for command in commands)
        done, size = index(videos)
        cells = f"{length:.0f} | {alone:.1f} | {done.seconds:.1f} | {alone / done.seconds:.1f}"
        cells += f" | {length / done.seconds:.1f} | {done.peak_megabytes:.0f}"
        print(f"| {name} | {cells} | {size / 1e6:.2f} |", flush=True)


def accuracy(folder, names):
    for name in names or ("takes", "reels"):
        hd_sets.make(folder, name)
        for table in ("own-size.csv", "labels.csv"):
            report = json.loads(run(*VIDWHEN, "eval", folder / name / table, "--json").output)
            blind = max(guess["R1@0.5"] for guess in report["blind"].values())
            recalls = [report["metrics"][metric] for metric in ("R1@0.5", "R1@0.7", "mIoU")]
            print(f"{name}, {table}: {recalls} of {report['queries']}; blind {blind}", flush=True)


if __name__ == "__main__":
    part = {"speed": speed, "accuracy": accuracy}[sys.argv[2]]
    part(Path(sys.argv[1]).absolute(), sys.argv[3:])
