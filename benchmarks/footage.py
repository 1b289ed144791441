"""Larger and longer videos, made from the evaluation data with the ffmpeg command."""

import csv
import subprocess

from benchmarks.common import DATA
from vidwhen.media.probe import probe


def ffmpeg(target, *arguments):
    """Kept between runs."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        aside = target.with_name(f"part{target.suffix}")
        subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments), aside], check=True)
        aside.rename(target)
    return target


def one_hour(folder):
    """The training reels end to end, with their sentences and spans."""
    videos = sorted(DATA.glob("reels/train/*.mp4"))
    (folder / "reels.txt").write_text("".join(f"file '{video}'\n" for video in videos))
    joined = ("-f", "concat", "-safe", 0, "-i", folder / "reels.txt", "-c", "copy")
    offsets, reached = {}, 0.0
    for video in videos:
        offsets[video], reached = reached, reached + probe(video).duration
    with (DATA / "reels/train.csv").open() as file:
        labels = [
            (
                row["text"],
                [
                    offsets[DATA / "reels" / row["video"]] + float(row[edge])
                    for edge in ("start", "end")
                ],
            )
            for row in csv.DictReader(file)
        ]
    return ffmpeg(folder / "hour.mp4", *joined), labels


def repeated(video, times):
    target = video.with_stem(f"{video.stem}-x{times}")
    return ffmpeg(target, "-stream_loop", times - 1, "-i", video, "-c", "copy")
