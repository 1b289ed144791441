"""Denser features than a search's own, for a taught name that is brief or has a direction."""

import itertools
from pathlib import Path

import numpy as np

from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Span
from vidwhen.core.video import CHUNK_SECONDS, Recording, VideoFeatures, chunk_numbers
from vidwhen.encoders.base import Encoder
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import Quality
from vidwhen.media.segmentation import Sampling

DENSE = Quality("dense", Sampling(price=0.05, pace=0.7), merged=0.25, merged_if_steady=0.25)
"""About a frame a second while something moves, and more where it starts or stops."""

CONTEXT_SECONDS = 8.0
_STILL_SECONDS = 20.0


def dense_features(
    recording: Recording,
    coarse: VideoFeatures,
    span: Span,
    encoder: Encoder,
    quality: Quality,
    progress: Progress = silent,
) -> VideoFeatures:
    """Of the span and some seconds round it. A minute in which `coarse` is still is not read."""
    start = max(span[0] - CONTEXT_SECONDS, 0)
    end = min(span[1] + CONTEXT_SECONDS, recording.info.duration)

    def is_still(chunk: int) -> bool:
        first, last = chunk * CHUNK_SECONDS, (chunk + 1) * CHUNK_SECONDS
        if first < coarse.edges[0] or last > coarse.edges[-1]:
            return False
        return bool(np.diff(coarse.between(first, last).edges).min() >= _STILL_SECONDS)

    parts = []
    for still, group in itertools.groupby(chunk_numbers(start, end), is_still):
        chunks = list(group)
        part = max(chunks[0] * CHUNK_SECONDS, start), min((chunks[-1] + 1) * CHUNK_SECONDS, end)
        if still:
            parts.append(coarse.between(*part))
        else:
            parts.append(
                encode_video(Path(recording.path), encoder, quality, *part, progress).features
            )
    return VideoFeatures.join(parts)
