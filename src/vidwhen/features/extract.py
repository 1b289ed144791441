"""Decoding, encoding and saving at the same time, in bounded memory."""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.progress import Advance
from vidwhen.core.video import VideoFeatures, VideoInfo
from vidwhen.encoders.base import Encoder
from vidwhen.features.cache import VECTOR_TYPE, Chunk
from vidwhen.features.quality import Quality
from vidwhen.media.chunks import SampledChunk, sample_chunks
from vidwhen.media.picture import Pixels
from vidwhen.runtime.onnx import worker_count


def encode_chunks(
    path: Path,
    info: VideoInfo,
    numbers: Sequence[int],
    encoder: Encoder,
    quality: Quality,
    keep: Callable[[int, Chunk], None],
    advance: Advance,
) -> None:
    """Hand each chunk to `keep` as soon as it is encoded. `advance` counts seconds of footage."""

    def halfway(seconds: float) -> None:
        advance(seconds / 2)

    def sampled() -> Generator[SampledChunk, None, None]:
        for run in _consecutive(numbers):
            yield from sample_chunks(path, info, run, encoder.info.side, quality.sampling, halfway)

    encode_sampled(sampled(), encoder, quality, keep, halfway)


def encode_sampled(
    chunks: Generator[SampledChunk, None, None],
    encoder: Encoder,
    quality: Quality,
    keep: Callable[[int, Chunk], None],
    advance: Advance,
) -> None:
    def finish(chosen: SampledChunk, jobs: list[Future[NDArray[np.float32]]]) -> None:
        # Rounded as the cache rounds, so that a cold answer equals a warm one.
        vectors = np.empty((len(jobs), encoder.info.width), VECTOR_TYPE)
        for row, (job, seconds) in enumerate(zip(jobs, np.diff(chosen.edges), strict=True)):
            vectors[row] = job.result()
            advance(seconds)
        features = VideoFeatures(
            chosen.edges, chosen.times, vectors.astype(np.float32), chosen.cuts.astype(np.float32)
        )
        keep(chosen.number, Chunk(features, chosen.damage, chosen.still))

    workers, saver = ThreadPoolExecutor(worker_count()), ThreadPoolExecutor(1)
    unfinished: deque[Future[None]] = deque()
    last: tuple[Pixels, float, Future[NDArray[np.float32]]] | None = None

    def embed(picture: Pixels, merged: float) -> Future[NDArray[np.float32]]:
        """A frame that stays on screen for many chunks is not encoded for each."""
        nonlocal last
        if last is None or last[1] != merged or not np.array_equal(last[0], picture):
            last = picture, merged, workers.submit(encoder.embed_frame, picture, merged)
        return last[2]

    try:
        with closing(chunks):
            for chosen in chunks:
                merged = quality.merged_if_steady if chosen.steady else quality.merged
                jobs = [embed(picture, merged) for picture in chosen.pictures]
                unfinished.append(saver.submit(finish, chosen, jobs))
                if len(unfinished) > 1:  # the decoder stays at most one chunk ahead
                    unfinished.popleft().result()
        for chunk in unfinished:
            chunk.result()
    finally:
        workers.shutdown(cancel_futures=True)
        saver.shutdown()


def _consecutive(numbers: Sequence[int]) -> Iterator[range]:
    for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        members = [number for _, number in group]
        yield range(members[0], members[-1] + 1)
