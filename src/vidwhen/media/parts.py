"""A video as parts of one minute, each reduced to the frames that deserve the encoder.

A part comes out the same whether it is reached from the start of the file or by seeking. That
is what lets work resume, and a search of one stretch share its work with a search of the whole.
"""

import itertools
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.progress import Advance
from vidwhen.core.video import PART_SECONDS, VideoInfo
from vidwhen.media.choose import Sampling, choose_runs, is_steady
from vidwhen.media.decode import decode_from
from vidwhen.media.looks import LOOKS_PER_SECOND, Look, look_at
from vidwhen.media.picture import Appearance, Pixels
from vidwhen.media.skim import is_heavy, key_frames_if_near

_TICKS = PART_SECONDS * LOOKS_PER_SECOND


@dataclass(frozen=True)
class ChosenPart:
    """`edges`, `times` and `cuts` are as in `VideoFeatures`. An unreadable part has no runs."""

    number: int
    edges: NDArray[np.float64]
    times: NDArray[np.float64]
    cuts: NDArray[np.float64]
    pictures: list[Pixels]
    damage: list[float]
    steady: bool = False


def choose_parts(
    path: Path, info: VideoInfo, numbers: range, side: int, sampling: Sampling, advance: Advance
) -> Generator[ChosenPart, None, None]:
    """`advance` is told of each second of footage decoded."""
    first_tick = max(numbers.start * _TICKS - 1, 0)
    skim = key_frames_if_near if sampling.skims and is_heavy(info) else None
    with decode_from(path, info.origin, first_tick / LOOKS_PER_SECOND, skim) as (decoder, frames):
        first = next(frames)
        appearance = Appearance.of(first.frame)
        looks = look_at(itertools.chain([first], frames), side, first_tick, _TICKS)
        before: Look | None = None
        coming = next(looks, None)
        if coming is not None and coming.tick < numbers.start * _TICKS:
            before, coming = coming, next(looks, None)

        for number in numbers:
            start = reported = float(number * PART_SECONDS)
            end = min(start + PART_SECONDS, info.duration)
            batch = []
            while coming is not None and coming.tick < end * LOOKS_PER_SECOND:
                batch.append(coming)
                advance(coming.tick / LOOKS_PER_SECOND - reported)
                reported = coming.tick / LOOKS_PER_SECOND
                coming = next(looks, None)
            advance(end - reported)
            damage = [time for time in decoder.damage if start <= time < start + PART_SECONDS]
            if not batch:
                none = np.empty(0)
                yield ChosenPart(number, np.array([start]), none, none, [], damage or [start])
                continue
            if decoder.reached < end - 1:
                end = decoder.reached
                damage.append(end)
            edges = np.array([*(look.start for look in batch), max(end, batch[-1].start + 1e-3)])
            thumbnails = np.stack([look.thumbnail for look in batch])
            runs = choose_runs(thumbnails, edges, before.thumbnail if before else None, sampling)
            before = batch[-1]
            yield ChosenPart(
                number=number,
                edges=edges[[*runs.firsts, -1]],
                times=np.array([batch[i].tick / LOOKS_PER_SECOND for i in runs.chosen]),
                cuts=runs.cuts,
                pictures=[appearance.show(batch[i].pixels) for i in runs.chosen],
                damage=damage,
                steady=is_steady(thumbnails),
            )
