"""What is said in a recording, cached by its content."""

import itertools
import json
import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Advance, Progress
from vidwhen.core.video import VideoInfo
from vidwhen.speech.cues import Cue
from vidwhen.speech.subtitles import read_sidecars, sidecars_in
from vidwhen.speech.voices import SILENCE, STEP, distinct_voices, each_line_once, step_levels
from vidwhen.speech.whisper import RATE, WINDOW_SECONDS, fetch_whisper, load_whisper, whisper_name

_BELOW_LOUDEST = 10 ** (-35 / 20)
_PAUSE_STEPS = 20
_CUT_STEPS = 80  # a window ends at its quietest instant among this many last steps


def all_cues(
    path: Path, digest: str, info: VideoInfo, speech: bool, progress: Progress
) -> list[Cue]:
    """Its subtitles, and its transcript if one was made before or `speech` asks for one."""
    cues = _subtitles_inside(path, digest, info)
    cues += read_sidecars(sidecars_in(path.parent).get(path.name, []), info.duration)
    if speech:
        with progress(f"Listening to {path.name}", info.duration) as advance:
            return cues + transcribe(path, digest, info, advance)
    _, reached, heard = _transcript_so_far(digest)
    return cues + heard if reached >= info.duration else cues


def _subtitles_inside(path: Path, digest: str, info: VideoInfo) -> list[Cue]:
    note = cache_folder(digest) / "subtitles-2.json"
    if (saved := _read(note)) is not None:
        return saved[1]
    from vidwhen.speech.embedded import embedded_subtitles  # a cached video never loads FFmpeg

    cues = embedded_subtitles(path, info.origin)
    _write(note, info.duration, cues)
    return cues


def _transcript_so_far(digest: str) -> tuple[int, float, list[Cue]]:
    """The windows that are cached, the time that they reach, and their lines."""
    reached, cues = 0.0, list[Cue]()
    for number in itertools.count():
        if (saved := _read(_window_path(digest, number))) is None:
            break
        reached = saved[0]
        cues += saved[1]
    return number, reached, cues


def transcribe(path: Path, digest: str, info: VideoInfo, advance: Advance) -> list[Cue]:
    """Carries on from the last window that was cached. `advance` counts seconds."""
    from vidwhen.media.sound import read_sound

    if info.has_audio:
        _drop_if_one_track_was_heard(path, digest)
    count, reached, cues = _transcript_so_far(digest)
    advance(reached)
    if not info.has_audio or reached >= info.duration:
        return cues
    with closing(read_sound(path, info.origin, reached, RATE)) as blocks:
        for window in _windows(blocks):
            own = each_line_once(
                [
                    Cue(
                        round(reached + start, 3), round(min(reached + end, info.duration), 3), text
                    )
                    for start, end, text in _transcribe_window(voice)
                    if reached + start < info.duration
                ]
                for voice in distinct_voices(window)
            )
            reached += window.shape[1] / RATE
            _write(_window_path(digest, count), reached, own)
            count += 1
            cues += own
            advance(window.shape[1] / RATE)
            if reached >= info.duration:
                return cues
    _write(_window_path(digest, count), info.duration, [])
    return cues


def _drop_if_one_track_was_heard(path: Path, digest: str) -> None:
    """Release 0.1 heard one plain mix of one track. That will do for plain mono or stereo."""
    mark = _window_path(digest, 0).with_name("every-channel")
    if mark.exists():
        return
    from vidwhen.media.container import open_media
    from vidwhen.media.tracks import sound_streams

    count, _, cues = _transcript_so_far(digest)
    with open_media(path) as container:
        channels = [stream.codec_context.channels for stream in sound_streams(container)]
    if count and not (cues and channels in ([1], [2])):
        shutil.rmtree(mark.parent, ignore_errors=True)
    with atomic_write(mark, make_folder=True):
        pass


def _windows(blocks: Iterator[NDArray[np.float32]]) -> Iterator[NDArray[np.float32]]:
    """Each is [channels, samples]."""
    held, size = list[NDArray[np.float32]](), WINDOW_SECONDS * RATE
    count = 0
    for block in blocks:
        held.append(block)
        count += block.shape[1]
        while count >= size:
            samples = np.hstack(held)
            levels = step_levels(samples[:, :size])
            # A quiet microphone's words count as much as a loud one's.
            summed = (levels / np.maximum(levels.max(axis=1, keepdims=True), SILENCE)).sum(axis=0)
            cut = (len(summed) - int(np.argmin(summed[: -_CUT_STEPS - 1 : -1]))) * STEP
            yield samples[:, :cut]
            held, count = [samples[:, cut:]], count - cut
    if count >= STEP:
        yield np.hstack(held)


def _transcribe_window(window: NDArray[np.float32]) -> Iterator[tuple[float, float, str]]:
    """Whisper stretches a line over the silence around it, so lines are trimmed to sound."""
    levels = step_levels(window)
    sounding = np.flatnonzero(levels > max(SILENCE, _BELOW_LOUDEST * float(levels.max())))
    if len(sounding) < 2:
        return
    # Long pauses are cut out, so that what follows one is not timed from before it.
    kept = np.zeros(len(levels), bool)
    for step in sounding:
        kept[max(step - _PAUSE_STEPS // 4, 0) : step + _PAUSE_STEPS // 4 + 1] = True
    steps = np.flatnonzero(kept)
    samples = window[: len(levels) * STEP].reshape(-1, STEP)[steps].ravel()
    for cue in load_whisper(fetch_whisper()).transcribe(samples):
        spoken = steps[round(cue.start * RATE / STEP) : round(cue.end * RATE / STEP) + 1]
        spoken = np.intersect1d(spoken, sounding)
        # Its times are a little rough, so a line may catch the edge of its neighbour.
        bursts = np.split(spoken, np.flatnonzero(np.diff(spoken) > _PAUSE_STEPS) + 1)
        spoken = np.concatenate([b for b in bursts if 5 * len(b) >= max(map(len, bursts))])
        if len(spoken):
            yield spoken[0] * STEP / RATE, (spoken[-1] + 1) * STEP / RATE, cue.text


def _window_path(digest: str, number: int) -> Path:
    return cache_folder(digest) / f"speech-{short_key(whisper_name())}" / f"{number:06}.json"


def _read(path: Path) -> tuple[float, list[Cue]] | None:
    try:
        reached, cues = json.loads(path.read_bytes())
        return float(reached), [Cue(*cue) for cue in cues]
    except (OSError, ValueError, TypeError):
        return None


def _write(path: Path, reached: float, cues: list[Cue]) -> None:
    with atomic_write(path, make_folder=True) as file:
        file.write(json.dumps([reached, [astuple(cue) for cue in cues]]).encode())
