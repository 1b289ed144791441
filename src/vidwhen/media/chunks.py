"""A video as chunks of one minute, each reduced to the frames that deserve the encoder.

A chunk comes out the same whether it is reached from the start of the file or by seeking. That
is what lets work resume, and a search of one stretch share its work with a search of the whole.
"""

import itertools
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.progress import Advance
from vidwhen.core.video import CHUNK_SECONDS, VideoInfo
from vidwhen.media.crop import cropped
from vidwhen.media.decode import decode_from
from vidwhen.media.picture import DisplayTransform, Pixels
from vidwhen.media.sampling import SAMPLES_PER_SECOND, FrameSample, sample_frames
from vidwhen.media.segmentation import Sampling, is_steady, segment_samples
from vidwhen.media.skim import is_heavy, key_frames_if_near

_TICKS = CHUNK_SECONDS * SAMPLES_PER_SECOND


@dataclass(frozen=True)
class SampledChunk:
    """`edges`, `times` and `cuts` are as in `VideoFeatures`. An unreadable chunk is empty."""

    number: int
    edges: NDArray[np.float64]
    times: NDArray[np.float64]
    cuts: NDArray[np.float64]
    pictures: list[Pixels]
    damage: list[float]
    steady: bool = False


def sample_chunks(
    path: Path, info: VideoInfo, numbers: range, side: int, sampling: Sampling, advance: Advance
) -> Generator[SampledChunk, None, None]:
    """`advance` is told of each second of footage decoded."""
    first_tick = max(numbers.start * _TICKS - 1, 0)
    skim = key_frames_if_near if sampling.skims and is_heavy(info) else None
    with decode_from(path, info.origin, first_tick / SAMPLES_PER_SECOND, skim) as (decoder, frames):
        first = next(frames)
        appearance = DisplayTransform.of(first.frame)
        shown = cropped(itertools.chain([first], frames), sampling.region, appearance)
        samples = sample_frames(shown, side, first_tick, _TICKS)
        before: FrameSample | None = None
        coming = next(samples, None)
        if coming is not None and coming.tick < numbers.start * _TICKS:
            before, coming = coming, next(samples, None)

        for number in numbers:
            start = reported = float(number * CHUNK_SECONDS)
            end = min(start + CHUNK_SECONDS, info.duration)
            batch = []
            while coming is not None and coming.tick < end * SAMPLES_PER_SECOND:
                batch.append(coming)
                advance(coming.tick / SAMPLES_PER_SECOND - reported)
                reported = coming.tick / SAMPLES_PER_SECOND
                coming = next(samples, None)
            advance(end - reported)
            damage = [time for time in decoder.damage if start <= time < start + CHUNK_SECONDS]
            if not batch:
                none = np.empty(0)
                yield SampledChunk(number, np.array([start]), none, none, [], damage or [start])
                continue
            if decoder.reached < end - 1:
                end = decoder.reached
                damage.append(end)
            edges = np.array(
                [*(sample.start for sample in batch), max(end, batch[-1].start + 1e-3)]
            )
            thumbnails = np.stack([sample.thumbnail for sample in batch])
            segments = segment_samples(
                thumbnails, edges, before.thumbnail if before else None, sampling
            )
            before = batch[-1]
            yield SampledChunk(
                number=number,
                edges=edges[[*segments.firsts, -1]],
                times=np.array([batch[i].tick / SAMPLES_PER_SECOND for i in segments.chosen]),
                cuts=segments.cuts,
                pictures=[appearance.show(batch[i].pixels) for i in segments.chosen],
                damage=damage,
                steady=is_steady(thumbnails),
            )
