"""A split of the reels as one library: the right video and the right seconds, at rank 1.

python -m benchmarks.library_accuracy [test | val | train]
python -m benchmarks.library_accuracy verify [N]    with --verify, for N test reels' sentences
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import vidwhen
from benchmarks.common import DATA
from benchmarks.verdict_sets import sample_of_test_reels
from vidwhen.core.spans import iou
from vidwhen.datasets.read import read_labels
from vidwhen.features.sources import locate_videos
from vidwhen.media.probe import probe
from vidwhen.media.stills import still_at


def labels(split):
    return locate_videos(read_labels(DATA / f"reels/{split}.csv"))


def is_hit(moment, example):
    same = Path(moment.video).samefile(example.video)
    return same and iou((moment.start, moment.end), example.spans[0]) >= 0.5


def show(name, values):
    print(f"{name}: {100 * np.mean(values):.1f}% of {len(values)}", flush=True)


def by_picture(library, example, folder):
    video, (start, end) = Path(example.video), example.spans[0]
    picture = folder / f"{video.stem}-{start}.png"
    Image.fromarray(still_at(video, probe(video), 0.7 * start + 0.3 * end, 224)).save(picture)
    return library.search(like=picture)[0]


def measure(split):
    examples, others = labels(split), labels("train" if split == "val" else "val")
    videos = sorted({example.video for example in examples})
    with tempfile.TemporaryDirectory() as folder, vidwhen.Library(folder) as library:
        library.index(videos)
        answers = [library.search(example.text) for example in examples]
        show("right at rank 1", [is_hit(a[0], e) for a, e in zip(answers, examples, strict=True)])
        pairs = zip(answers, examples, strict=True)
        show("right in the first 5", [any(is_hit(m, e) for m in a) for a, e in pairs])
        blind = vidwhen.Moment(videos[0], 0, 8, 0)
        show("blind: 0-8 s of one video", [is_hit(blind, example) for example in examples])
        show("present and found", [answer[0].found for answer in answers])
        show("another split's sentences found", [library.search(e.text)[0].found for e in others])

        own = [(by_picture(library, e, Path(folder)), e) for e in examples[::2]]
        show("by a frame of it, right at rank 1", [is_hit(*pair) for pair in own])
        show("by a frame of it, found", [moment.found for moment, _ in own])
        absent = [by_picture(library, example, Path(folder)).found for example in others[:120]]
        show("by another split's frame, found", absent)


def measure_verified(count=None):
    examples, reels = labels("test"), {reel.name for reel in sample_of_test_reels(count)}
    asked = [example for example in examples if Path(example.video).name in reels]
    with tempfile.TemporaryDirectory() as folder, vidwhen.Library(folder) as library:
        library.index(sorted({example.video for example in examples}))
        for verify in (False, True):
            right = [is_hit(library.search(e.text, 1, verify=verify)[0], e) for e in asked]
            show("right at rank 1" + ", verified" * verify, right)


if __name__ == "__main__":
    split, *rest = sys.argv[1:] or ["test"]
    if split == "verify":
        measure_verified(*map(int, rest))
    else:
        measure(split)
