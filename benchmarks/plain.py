"""The plain baseline: one frame a second, and the window whose frames fit the sentence best.

It runs the product's own 8-bit encoder with no patch merged. Its embeddings are cached.
"""

from functools import cache

import av
import numpy as np

from vidwhen.core.cache import cache_folder
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import silent
from vidwhen.encoders.load import load_encoder
from vidwhen.media.fingerprint import fingerprint_file

WINDOW_SECONDS = (1, 2, 4, 7, 10, 15)


@cache
def frames_of(path):
    """[seconds, width]"""
    encoder = load_encoder()
    cached = cache_folder(fingerprint_file(path, silent).digest) / "frame-a-second.npy"
    if not cached.exists():
        side, rows = encoder.info.side, []
        with av.open(str(path)) as container:
            for frame in container.decode(video=0):
                if frame.time >= len(rows) + 0.3:
                    small = frame.reformat(side, side, "rgb24", interpolation="BICUBIC")
                    rows.append(encoder.embed_frame(small.to_ndarray()))
        with atomic_write(cached, make_folder=True) as file:
            np.save(file, np.array(rows, np.float16))
    return np.load(cached).astype(np.float32)


def curve(path, sentence):
    return frames_of(path) @ load_encoder().embed_text(sentence)


def windows(similarities, seconds):
    """(start, end, mean similarity) of windows that do not overlap, best first."""
    seconds = min(seconds, len(similarities))
    means = np.convolve(similarities, np.ones(seconds) / seconds, "valid")
    chosen = []
    for start in np.argsort(-means, kind="stable").tolist():
        if all(abs(start - other) >= seconds for other, *_ in chosen):
            chosen.append((start, start + seconds, float(means[start])))
    return chosen
