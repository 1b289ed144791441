"""Decoding, encoding and saving at the same time, in bounded memory."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.progress import Advance
from vidwhen.core.video import VideoFeatures, VideoInfo
from vidwhen.encoders.runtime import worker_count
from vidwhen.encoders.siglip import Encoder
from vidwhen.features.cache import VECTOR_TYPE, Part
from vidwhen.features.quality import Quality
from vidwhen.media.parts import ChosenPart, choose_parts


def encode_parts(
    path: Path,
    info: VideoInfo,
    numbers: Sequence[int],
    encoder: Encoder,
    quality: Quality,
    keep: Callable[[int, Part], None],
    advance: Advance,
) -> None:
    """Hand each part to `keep` as soon as it is encoded. `advance` counts seconds of footage."""

    def finish(chosen: ChosenPart, jobs: list[Future[NDArray[np.float32]]]) -> None:
        # Rounded as the cache rounds, so that a cold answer equals a warm one.
        vectors = np.empty((len(jobs), encoder.bank.shape[1]), VECTOR_TYPE)
        for row, (job, seconds) in enumerate(zip(jobs, np.diff(chosen.edges), strict=True)):
            vectors[row] = job.result()
            advance(seconds / 2)
        features = VideoFeatures(
            chosen.edges, chosen.times, vectors.astype(np.float32), chosen.cuts.astype(np.float32)
        )
        keep(chosen.number, Part(features, chosen.damage))

    workers, saver = ThreadPoolExecutor(worker_count()), ThreadPoolExecutor(1)
    unfinished: deque[Future[None]] = deque()
    side = encoder.manifest.side
    try:
        for stretch in _consecutive(numbers):
            parts = choose_parts(
                path, info, stretch, side, quality.sampling, lambda seconds: advance(seconds / 2)
            )
            with closing(parts):
                for chosen in parts:
                    merged = quality.merged_if_steady if chosen.steady else quality.merged
                    jobs = [
                        workers.submit(encoder.encode_frame, picture, merged)
                        for picture in chosen.pictures
                    ]
                    unfinished.append(saver.submit(finish, chosen, jobs))
                    if len(unfinished) > 1:  # the decoder stays at most one part ahead
                        unfinished.popleft().result()
        for part in unfinished:
            part.result()
    finally:
        workers.shutdown(cancel_futures=True)
        saver.shutdown()


def _consecutive(numbers: Sequence[int]) -> Iterator[range]:
    for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        members = [number for _, number in group]
        yield range(members[0], members[-1] + 1)
