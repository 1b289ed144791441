"""The evaluation data as cameras would write it: large, noisy, with evenly spaced key frames.

python -m benchmarks.hd_sets FOLDER [SET...]

Each set is a folder in FOLDER, kept between runs. It needs the ffmpeg command, and about a second
of a core for each second of 1080p.
"""

import csv
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import DATA
from benchmarks.footage import ffmpeg

H264 = ("-c:v", "libx264", "-preset", "superfast", "-sc_threshold", 0)
NOISE = "noise=alls=4:allf=t"
HEVC = ("-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=0:scenecut=0")


@dataclass(frozen=True)
class Recipe:
    labels: str
    videos: int
    """Those of the table that have the most sentences."""
    size: str = "1920:1080"
    rate: str = "8M"
    apart: int = 2
    """Seconds between key frames."""
    codec: tuple = H264
    seconds: int = 3600


SETS = {
    "train-reels": Recipe("reels/train.csv", 2),
    "train-takes": Recipe("takes/train.csv", 3, seconds=20),
    "takes": Recipe("takes/test.csv", 8),
    "reels": Recipe("reels/test.csv", 9),
    "far-keys": Recipe("takes/test.csv", 4, apart=8),
    "camera": Recipe("cameras/labels.csv", 1, seconds=60),
    "4k": Recipe("takes/test.csv", 1, "3840:2160", "32M", codec=HEVC, seconds=12),
}


def write_table(path, rows):
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, ("video", "start", "end", "text"), extrasaction="ignore")
        table.writeheader()
        table.writerows(rows)


def make(folder, name):
    """The set's videos. Beside them, `labels.csv` names them and `own-size.csv` their sources."""
    recipe, source = SETS[name], (DATA / SETS[name].labels).parent
    with (DATA / recipe.labels).open() as file:
        rows = list(csv.DictReader(file))
    sentences = Counter(video for video, _ in sorted({(r["video"], r["text"]) for r in rows}))
    chosen = [video for video, _ in sentences.most_common(recipe.videos)]
    picture = f"scale=out_color_matrix=bt709,scale={recipe.size}:flags=bilinear,fps=30,{NOISE}"
    # Untagged HD is taken for BT.709, so the colours are converted to it.
    flags = ("-an", "-vf", picture, "-colorspace", "bt709", *recipe.codec, "-b:v", recipe.rate)
    flags += ("-g", 30 * recipe.apart, "-t", recipe.seconds)
    videos = [ffmpeg(folder / name / Path(v).name, "-i", source / v, *flags) for v in chosen]
    rows = [row for row in rows if row["video"] in chosen and float(row["end"]) <= recipe.seconds]
    write_table(folder / name / "labels.csv", [r | {"video": Path(r["video"]).name} for r in rows])
    write_table(folder / name / "own-size.csv", [r | {"video": source / r["video"]} for r in rows])
    return videos


if __name__ == "__main__":
    for name in sys.argv[2:] or SETS:
        make(Path(sys.argv[1]).absolute(), name)
