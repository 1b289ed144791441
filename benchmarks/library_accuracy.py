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


def search(library, text, verify=False):
    """A sentence that is refused, as one with a negation may be, has no moment."""
    try:
        return library.search(text, 5, verify=verify)
    except vidwhen.VidwhenError as error:
        print(error, file=sys.stderr)
        return []


def is_right(answer, example, rank=1):
    return any(is_hit(moment, example) for moment in answer[:rank])


def is_found(answer):
    return any(moment.found for moment in answer)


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
        answers = [search(library, example.text) for example in examples]
        pairs = list(zip(answers, examples, strict=True))
        show("right at rank 1", [is_right(*pair) for pair in pairs])
        show("right in the first 5", [is_right(*pair, 5) for pair in pairs])
        blind = vidwhen.Moment(videos[0], 0, 8, 0)
        show("blind: 0-8 s of one video", [is_hit(blind, example) for example in examples])
        show("present and found", list(map(is_found, answers)))
        show("another split's sentences found", [is_found(search(library, e.text)) for e in others])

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
            right = [is_right(search(library, e.text, verify), e) for e in asked]
            show("right at rank 1" + ", verified" * verify, right)


if __name__ == "__main__":
    split, *rest = sys.argv[1:] or ["test"]
    if split == "verify":
        measure_verified(*map(int, rest))
    else:
        measure(split)
