"""What is said in a recording, cached by its content."""

import itertools
import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.files import write_aside
from vidwhen.core.lines import Line
from vidwhen.core.progress import Advance, Progress
from vidwhen.core.video import VideoInfo
from vidwhen.encoders.whisper import RATE, WINDOW_SECONDS, fetch_whisper, load_whisper, whisper_name
from vidwhen.features.cache import cache_folder, short_key
from vidwhen.media.sidecars import read_sidecars, sidecars_in

_STEP = RATE // 10
_SILENCE = 10 ** (-60 / 20)  # given silence, Whisper invents words
_BELOW_LOUDEST = 10 ** (-35 / 20)
_PAUSE_STEPS = 20
_CUT_STEPS = 80  # a window ends at its quietest instant among this many last steps


def all_lines(
    path: Path, digest: str, info: VideoInfo, listen: bool, progress: Progress
) -> list[Line]:
    """Its subtitles, and its transcript if one was made before or `listen` asks for one."""
    lines = _subtitles_inside(path, digest, info)
    lines += read_sidecars(sidecars_in(path.parent).get(path.name, []))
    if listen:
        with progress(f"Listening to {path.name}", info.duration) as advance:
            return lines + transcribe(path, digest, info, advance)
    _, reached, heard = _transcript_so_far(digest)
    return lines + heard if reached >= info.duration else lines


def _subtitles_inside(path: Path, digest: str, info: VideoInfo) -> list[Line]:
    note = cache_folder(digest) / "subtitles.json"
    if (saved := _read(note)) is not None:
        return saved[1]
    from vidwhen.media.embedded import embedded_subtitles  # a cached video never loads FFmpeg

    lines = embedded_subtitles(path, info.origin)
    _write(note, info.duration, lines)
    return lines


def _transcript_so_far(digest: str) -> tuple[int, float, list[Line]]:
    """The windows that are cached, the time that they reach, and their lines."""
    reached, lines = 0.0, list[Line]()
    for number in itertools.count():
        if (saved := _read(_window_path(digest, number))) is None:
            break
        reached = saved[0]
        lines += saved[1]
    return number, reached, lines


def transcribe(path: Path, digest: str, info: VideoInfo, advance: Advance) -> list[Line]:
    """Carries on from the last window that was cached. `advance` counts seconds."""
    from vidwhen.media.sound import read_sound

    count, reached, lines = _transcript_so_far(digest)
    advance(reached)
    if not info.has_audio or reached >= info.duration:
        return lines
    with closing(read_sound(path, info.origin, reached, RATE, "mono")) as blocks:
        for window in _windows(blocks):
            own = [
                Line(round(reached + start, 3), round(min(reached + end, info.duration), 3), text)
                for start, end, text in _hear(window)
                if reached + start < info.duration
            ]
            reached += len(window) / RATE
            _write(_window_path(digest, count), reached, own)
            count += 1
            lines += own
            advance(len(window) / RATE)
            if reached >= info.duration:
                return lines
    _write(_window_path(digest, count), info.duration, [])
    return lines


def _windows(blocks: Iterator[NDArray[np.float32]]) -> Iterator[NDArray[np.float32]]:
    held, size = list[NDArray[np.float32]](), WINDOW_SECONDS * RATE
    count = 0
    for block in blocks:
        held.append(block[0])
        count += block.shape[1]
        while count >= size:
            samples = np.concatenate(held)
            levels = _levels(samples[:size])
            cut = (len(levels) - int(np.argmin(levels[: -_CUT_STEPS - 1 : -1]))) * _STEP
            yield samples[:cut]
            held, count = [samples[cut:]], count - cut
    if count >= _STEP:
        yield np.concatenate(held)


def _hear(window: NDArray[np.float32]) -> Iterator[tuple[float, float, str]]:
    """Whisper stretches a line over the silence around it, so lines are trimmed to sound."""
    levels = _levels(window)
    sounding = np.flatnonzero(levels > max(_SILENCE, _BELOW_LOUDEST * levels.max()))
    if len(sounding) < 2:
        return
    # Long pauses are cut out, so that what follows one is not timed from before it.
    kept = np.zeros(len(levels), bool)
    for step in sounding:
        kept[max(step - _PAUSE_STEPS // 4, 0) : step + _PAUSE_STEPS // 4 + 1] = True
    steps = np.flatnonzero(kept)
    samples = window[: len(levels) * _STEP].reshape(-1, _STEP)[steps].ravel()
    for line in load_whisper(fetch_whisper()).hear(samples):
        spoken = steps[round(line.start * RATE / _STEP) : round(line.end * RATE / _STEP) + 1]
        spoken = np.intersect1d(spoken, sounding)
        # Its times are a little rough, so a line may catch the edge of its neighbour.
        bursts = np.split(spoken, np.flatnonzero(np.diff(spoken) > _PAUSE_STEPS) + 1)
        spoken = np.concatenate([b for b in bursts if 5 * len(b) >= max(map(len, bursts))])
        if len(spoken):
            yield spoken[0] * _STEP / RATE, (spoken[-1] + 1) * _STEP / RATE, line.text


def _levels(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP).std(axis=1))


def _window_path(digest: str, number: int) -> Path:
    return cache_folder(digest) / f"speech-{short_key(whisper_name())}" / f"{number:06}.json"


def _read(path: Path) -> tuple[float, list[Line]] | None:
    try:
        reached, lines = json.loads(path.read_bytes())
        return float(reached), [Line(*line) for line in lines]
    except (OSError, ValueError, TypeError):
        return None


def _write(path: Path, reached: float, lines: list[Line]) -> None:
    with write_aside(path, make_folder=True) as file:
        file.write(json.dumps([reached, [astuple(line) for line in lines]]).encode())
