"""A video as chunks of one minute, each reduced to the frames that deserve the encoder.

A chunk comes out the same whether it is reached from the start of the file or by seeking. That
is what lets work resume, and a search of one stretch share its work with a search of the whole.
"""

import itertools
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.progress import Advance
from vidwhen.core.video import CHUNK_SECONDS, VideoInfo, chunk_numbers
from vidwhen.media.crop import cropped
from vidwhen.media.decode import Decoder, decode_from
from vidwhen.media.fingerprint import HashingFile
from vidwhen.media.picture import DisplayTransform, Pixels
from vidwhen.media.probe import Head
from vidwhen.media.sampling import SAMPLES_PER_SECOND, FrameSample, sample_frames, sample_looks
from vidwhen.media.segmentation import Sampling, is_steady, segment_samples
from vidwhen.media.skim import is_heavy, skim_from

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
    still: bool = False
    """Whether nothing at all happens in it, which spares the tracker from decoding it again."""


def sample_chunks(
    path: Path, info: VideoInfo, numbers: range, side: int, sampling: Sampling, advance: Advance
) -> Generator[SampledChunk, None, None]:
    """`advance` is told of each second of footage decoded."""
    with _open(path, info, numbers.start, side, sampling, advance) as chunker:
        for number in numbers:
            yield chunker.take(number, info.duration)


def sample_to_end(
    source: HashingFile,
    head: Head,
    first: int,
    side: int,
    sampling: Sampling,
    advance: Advance,
    measured: Callable[[VideoInfo], None],
) -> Generator[SampledChunk, None, None]:
    """The same from chunk `first` on, of a video whose length is `measured` on the way."""
    with _open(source.path, head.info, first, side, sampling, advance, source) as chunker:
        for number in itertools.count(first):
            chunker.gather(number)
            info = head.ended_by(chunker.decoder) if chunker.is_exhausted else head.info
            if chunker.is_exhausted and number not in chunk_numbers(0, info.duration):
                measured(info)
                return
            yield chunker.take(number, info.duration)


@contextmanager
def _open(
    path: Path,
    info: VideoInfo,
    first: int,
    side: int,
    sampling: Sampling,
    advance: Advance,
    source: HashingFile | None = None,
) -> Iterator["_Chunker"]:
    first_tick = max(first * _TICKS - 1, 0)
    start = first_tick / SAMPLES_PER_SECOND
    if sampling.skims and is_heavy(info):
        with skim_from(path, info, start, side, sampling, source) as skimmed:
            if skimmed:
                decoder, appearance, looks = skimmed
                samples = sample_looks(looks, 0, _TICKS)
                yield _Chunker(decoder, appearance, samples, sampling, advance)
                return
    with decode_from(path, info.origin, start, source=source) as (decoder, frames):
        opening = next(frames)
        appearance = DisplayTransform.of(opening.frame)
        shown = cropped(itertools.chain([opening], frames), sampling.region, appearance)
        samples = sample_frames(shown, side, first_tick, _TICKS)
        yield _Chunker(decoder, appearance, samples, sampling, advance)


class _Chunker:
    """Deals samples out to consecutive chunks."""

    def __init__(
        self,
        decoder: Decoder,
        appearance: DisplayTransform,
        samples: Iterator[FrameSample],
        sampling: Sampling,
        advance: Advance,
    ) -> None:
        self.decoder, self._appearance, self._samples = decoder, appearance, samples
        self._sampling, self._advance = sampling, advance
        self._before: FrameSample | None = None
        self._batch: list[FrameSample] = []
        self._coming = next(samples, None)

    @property
    def is_exhausted(self) -> bool:
        return self._coming is None

    def gather(self, number: int) -> None:
        """Decodes as far as that chunk's end."""
        while (sample := self._coming) is not None and sample.tick < (number + 1) * _TICKS:
            if sample.tick < number * _TICKS:
                self._before = sample
            else:
                reported = self._batch[-1].tick if self._batch else number * _TICKS
                self._advance((sample.tick - reported) / SAMPLES_PER_SECOND)
                self._batch.append(sample)
            self._coming = next(self._samples, None)

    def take(self, number: int, duration: float) -> SampledChunk:
        self.gather(number)
        start = float(number * CHUNK_SECONDS)
        end = min(start + CHUNK_SECONDS, duration)
        gathered, self._batch = self._batch, []
        self._advance(max(end - (gathered[-1].tick / SAMPLES_PER_SECOND if gathered else start), 0))
        batch = [sample for sample in gathered if sample.tick < end * SAMPLES_PER_SECOND]
        damage = [time for time in self.decoder.damage if start <= time < start + CHUNK_SECONDS]
        if not batch:
            none = np.empty(0)
            return SampledChunk(number, np.array([start]), none, none, [], damage or [start])
        if self.decoder.reached < end - 1:
            end = self.decoder.reached
            damage.append(end)
        edges = np.array([*(sample.start for sample in batch), max(end, batch[-1].start + 1e-3)])
        thumbnails = np.stack([sample.thumbnail for sample in batch])
        after_gap = np.array([sample.after_gap for sample in batch])
        before = self._before.thumbnail if self._before else None
        segments = segment_samples(thumbnails, edges, before, self._sampling, after_gap)
        self._before, steady = batch[-1], is_steady(thumbnails)
        return SampledChunk(
            number=number,
            edges=edges[[*segments.firsts, -1]],
            times=np.array([batch[i].tick / SAMPLES_PER_SECOND for i in segments.chosen]),
            cuts=segments.cuts,
            pictures=[self._appearance.show(batch[i].pixels) for i in segments.chosen],
            damage=damage,
            steady=steady,
            still=steady and not damage and self._is_still(batch),
        )

    def _is_still(self, batch: list[FrameSample]) -> bool:
        from vidwhen.media.stillness import is_still  # edited footage never loads OpenCV

        pictures = (self._appearance.show(sample.pixels) for sample in batch)
        return self._sampling.region is None and is_still(pictures)
