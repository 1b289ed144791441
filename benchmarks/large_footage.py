"""The first answer on a new hour, and time and memory as the work grows.

python -m benchmarks.large_footage FOLDER [first] [first-accuracy] [strain]

FOLDER keeps the videos that it makes. It needs the ffmpeg command.
"""

import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

import vidwhen
from benchmarks import footage
from benchmarks.common import DATA, VIDWHEN, cold_cache, run
from vidwhen.core.spans import iou
from vidwhen.encoders.load import load_encoder
from vidwhen.features import coarse_scan
from vidwhen.media.probe import probe
from vidwhen.search import progressive

CAMERA = DATA / "cameras/car-detection.mp4"


def first(folder):
    video, labels = footage.one_hour(folder)
    with cold_cache() as environment:
        began = time.perf_counter()
        command = [*VIDWHEN, "find", video, labels[200][0], "--early"]
        with subprocess.Popen(
            command, env=environment, stderr=subprocess.PIPE, text=True
        ) as finder:
            next(line for line in finder.stderr if "best so far" in line)
            wait = time.perf_counter() - began
            finder.kill()
    with cold_cache() as environment:
        library = Path(environment["VIDWHEN_HOME"], "library")
        whole = run(*VIDWHEN, "index", video, "--library", library, environment=environment).seconds
    print(
        f"first answer {wait:.0f} s, indexing {whole:.0f} s: {whole / wait:.1f}x sooner", flush=True
    )


def first_accuracy(folder):
    """The coarse look does not depend on the sentence, so one serves them all."""
    video, labels = footage.one_hour(folder)
    opened = vidwhen.Video(video)
    info = opened.recording.info
    seen = list(coarse_scan.coarse_scan(video, info, load_encoder(), (0, info.duration), id))
    with (
        patch.object(coarse_scan, "coarse_scan", return_value=seen),
        patch.object(progressive, "uncached_seconds", return_value=(info, info.duration)),
    ):
        hits = []
        for text, span in labels[::4]:
            told = [moment for moment, _ in opened.early_answers(text)]
            answers = (told[0], told[-1], opened.find(text, 1)[0])
            hits.append([iou((moment.start, moment.end), span) >= 0.5 for moment in answers])
    shares = "{:.1f}, last early answer {:.1f}, final {:.1f}".format(*100 * np.mean(hits, axis=0))
    print(f"R1@0.5 of {len(hits)} sentences: first answer {shares}", flush=True)


def strain(folder):
    scaled = ("-i", CAMERA, "-an", "-vf")
    hevc = ("-t", 4, "-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=0")
    fields = ("-t", 10, "-c:v", "mpeg2video", "-b:v", "20M", "-flags", "+ildct+ilme")
    kinds = {
        "a fixed camera": ("still.mp4", ("scale=384:216,fps=4", "-t", 3, "-g", 12), (1200, 12_000)),
        "4K HEVC": ("4k.mp4", ("scale=3840:2160,fps=25", *hevc), (8, 32)),
        "1080i MPEG-2": ("fields.mkv", ("scale=1920:1080,fps=50,interlace", *fields), (12, 48)),
    }
    print("| | footage s | s | x real time | peak MB |")
    for name, (file, flags, counts) in kinds.items():
        for count in counts:
            video = footage.repeated(footage.ffmpeg(folder / file, *scaled, *flags), count)
            with cold_cache() as environment:
                done = run(*VIDWHEN, "find", video, "a white car", environment=environment)
            length = probe(video).duration
            cells = f"{length:,.0f} | {done.seconds:.0f} | {length / done.seconds:.1f}"
            print(f"| {name} | {cells} | {done.peak_megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    parts = {"first": first, "first-accuracy": first_accuracy, "strain": strain}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]).absolute())
