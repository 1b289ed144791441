"""Ten seconds of a video looked at closely: how it moves, and crops round what moves."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.blocks import BLOCK_TICKS, TICKS_PER_SECOND, Signals
from vidwhen.core.region import Region
from vidwhen.core.video import VideoInfo
from vidwhen.media.crop import Cropper, cropped
from vidwhen.media.decode import TimedFrame
from vidwhen.media.motion import (
    SIDE,
    Pictures,
    contrast,
    differences,
    measure_motion,
    same_exposure,
)
from vidwhen.media.picture import DisplayTransform, Pixels, Scaler
from vidwhen.media.sampling import tick_at
from vidwhen.media.skim import decode_sparsely

_MARGIN = TICKS_PER_SECOND  # ticks on either side, whose movement helps to place a crop
_MEMORY_SECONDS = 0.7  # how quickly earlier and later movement ceases to count
_LEAST_CELLS = 0.5  # fewer moving cells are noise
_SIZES = (0.08, 0.12, 0.17, 0.24, 0.33, 0.45, 0.6, 0.8, 1.0)  # of the picture's shorter side
_HELD_SHARE, _PADDING = 0.9, 1.5
_WIDE, _DETAIL = 0.55, 0.3
_SAME_PICTURE = 0.004


@dataclass(frozen=True)
class Views:
    """One block. Keyframes that need no new picture repeat an earlier one's number."""

    number: int
    signals: Signals
    times: NDArray[np.float64]
    pictures: list[Pixels]
    wide: list[int]
    """For each keyframe, its picture of what moves with the surroundings, or of everything."""
    detail: list[int]
    """A tighter crop, of what is small or has stopped. Otherwise the same as `wide`."""


def view_blocks(
    path: Path, info: VideoInfo, numbers: range, side: int, every: int, region: Region | None
) -> Iterator[Views]:
    """A keyframe for `every` so many ticks. A block is the same whichever others are asked for."""
    first = max(numbers.start * BLOCK_TICKS - _MARGIN, 0)
    with decode_sparsely(path, info, first / TICKS_PER_SECOND) as (_, frames):
        opening = next(frames)
        appearance = DisplayTransform.of(opening.frame)
        ticks = _ticks(itertools.chain([opening], frames), first, region, appearance)
        thumbnails, keyframes = dict[int, Pictures](), dict[int, TimedFrame]()
        for number in numbers:
            own = range(number * BLOCK_TICKS, (number + 1) * BLOCK_TICKS)
            for tick, shown, thumbnail in ticks:
                thumbnails[tick] = thumbnail
                if tick % every == every // 2 or tick == own.start:
                    keyframes[tick] = shown
                if tick >= own.stop + _MARGIN:
                    break
            if own.start not in thumbnails:
                return  # the file ends early, or is damaged here
            chosen = [t for t in own if t in keyframes and t % every == every // 2]
            shown_at = {t: keyframes[t] for t in chosen or keyframes.keys() & own}
            yield _views(number, thumbnails, shown_at, appearance, side)
            thumbnails = {t: own_t for t, own_t in thumbnails.items() if t >= own.stop - _MARGIN}
            keyframes = {t: shown for t, shown in keyframes.items() if t >= own.stop}


def _ticks(
    frames: Iterator[TimedFrame], first: int, region: Region | None, appearance: DisplayTransform
) -> Iterator[tuple[int, TimedFrame, Pictures]]:
    """The frame on screen at each tick from `first` on, with its upright thumbnail."""
    shrink = Scaler(SIDE, SIDE, how="AREA")
    grey = np.array([0.299, 0.587, 0.114], np.float32) / 255
    due = (shown for shown in frames if tick_at(shown.end) > max(tick_at(shown.start), first))
    for shown in cropped(due, region, appearance):
        thumbnail = np.asarray(appearance.show(shrink(shown.frame)) @ grey, np.float32)
        for tick in range(max(tick_at(shown.start), first), tick_at(shown.end)):
            yield tick, shown, thumbnail


def _views(
    number: int,
    by_tick: dict[int, Pictures],
    keyframes: dict[int, TimedFrame],
    appearance: DisplayTransform,
    side: int,
) -> Views:
    first, thumbnails = min(by_tick), np.stack(list(by_tick.values()))
    # The last frame of a file has no next one, and is taken to stay.
    motion = measure_motion(np.concatenate([thumbnails, thumbnails[-1:]]))
    own = slice(number * BLOCK_TICKS - first, (number + 1) * BLOCK_TICKS - first)
    brightness = thumbnails[own].mean(axis=(1, 2))
    columns = motion.moved[own].sum(axis=1)
    signals = Signals(
        movement=columns.sum(axis=1) / SIDE**2,
        descent=motion.descent[own],
        side=columns @ np.linspace(-1, 1, SIDE, dtype=np.float32) / (columns.sum(axis=1) + 1),
        texture=np.array([contrast(one).mean() for one in thumbnails[own]]) / (brightness + 0.05),
        brightness=brightness,
    )
    # Cells that never rest, such as leaves, must not hide what else happens.
    moved = motion.moved * (1 - motion.moved.mean(axis=0)) ** 2
    scale, pictures, wide, detail = Scaler(side, side), list[Pixels](), list[int](), list[int]()

    def add(shown: TimedFrame, box: Region | None) -> int:
        frame = Cropper(box, appearance)(shown.frame) if box else shown.frame
        pictures.append(appearance.show(scale(frame)))
        return len(pictures) - 1

    last: tuple[Pictures, bool] | None = None
    for tick, shown in keyframes.items():
        apart = np.abs(np.arange(len(moved)) + first + 0.5 - tick) / TICKS_PER_SECOND
        weights = np.exp(-apart / _MEMORY_SECONDS).astype(np.float32)
        size = shown.size(appearance.transposed)
        focus = _focus(np.einsum("t,tyx->yx", weights / weights.sum(), moved), size)
        moves = (
            bool(focus) and moved[apart < _MEMORY_SECONDS].sum(axis=(1, 2)).mean() > _LEAST_CELLS
        )
        same = last is not None and last[1] == moves and _is_same(last[0], by_tick[tick])
        last = last if same else (by_tick[tick], moves)
        round_it = focus and _square(focus[:2], max(focus[2], _WIDE), size)
        wide.append(wide[-1] if same else add(shown, round_it if moves else None))
        if focus and moves and focus[2] <= _DETAIL:
            detail.append(add(shown, _square(focus[:2], focus[2], size)))
        elif focus and not moves:  # what has just stopped, or is about to start
            detail.append(detail[-1] if same else add(shown, round_it))
        else:
            detail.append(wide[-1])
    times = np.array(list(keyframes)) / TICKS_PER_SECOND
    return Views(number, signals, times, pictures, wide, detail)


def _is_same(one: Pictures, other: Pictures) -> bool:
    return bool(differences(one, same_exposure(other, one)).mean() < _SAME_PICTURE)


def _focus(moved: Pictures, size: Sequence[int]) -> tuple[float, float, float] | None:
    """The centre and padded side of the least square that holds nearly all of the movement.

    None where nothing moves, or where it is all over the picture.
    """
    sums = np.pad(moved.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    if sums[-1, -1] < _LEAST_CELLS:
        return None
    for share in _SIZES:
        across, down = (math.ceil(SIDE * share * min(size) / length) for length in size)
        held = sums[down:, across:] - sums[:-down, across:]
        held += sums[:-down, :-across] - sums[down:, :-across]
        if held.max() >= (_HELD_SHARE if share < 1 else _HELD_SHARE**2) * sums[-1, -1]:
            top, left = np.unravel_index(held.argmax(), held.shape)
            inside = moved[top : top + down, left : left + across]
            x = left + np.average(np.arange(across) + 0.5, weights=inside.sum(axis=0))
            y = top + np.average(np.arange(down) + 0.5, weights=inside.sum(axis=1))
            return x / SIDE, y / SIDE, min(share * _PADDING, 1)
    return None


def _square(centre: Sequence[float], side: float, size: Sequence[int]) -> Region:
    width, height = (side * min(size) / length for length in size)
    x, y = np.clip(np.subtract(centre, (width / 2, height / 2)), 0, (1 - width, 1 - height))
    return Region(float(x), float(y), width, height)
