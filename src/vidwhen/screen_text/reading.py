"""The text on screen in a recording, cached by its content a block at a time."""

import json
import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path

from vidwhen.core.boxes import Box
from vidwhen.core.cache import cache_folder
from vidwhen.core.errors import warn
from vidwhen.core.extras import require_extra
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Advance, Progress
from vidwhen.core.spans import Span
from vidwhen.core.timeparse import format_time
from vidwhen.core.video import Recording, VideoInfo
from vidwhen.screen_text.grouping import group
from vidwhen.screen_text.sighting import UNREAD, ScreenText, Sighting
from vidwhen.screen_text.spelling import READABLE

VERSION = 2
"""Raise this when a change would read other text. `index --screen-text` then reads it again."""
BLOCK_SECONDS = 120

_POLL_SECONDS = 0.25
_SAVE_SECONDS = 5.0  # of work, which is the most that a killed run loses


def require_ocr() -> None:
    require_extra("screen-text", "Reading text on screen needs RapidOCR", "vidwhen.screen_text.ocr")
    from vidwhen.screen_text.ocr import load_ocr

    load_ocr()


def screen_texts(
    recording: Recording, span: Span, *, read: bool, progress: Progress
) -> list[ScreenText]:
    """Those in `span`. Without `read`, only what was read before."""
    path, info = Path(recording.path), recording.info
    last = min(span[1], info.duration)
    numbers = range(int(span[0] // BLOCK_SECONDS), math.ceil(last / BLOCK_SECONDS))
    if read:
        with progress(f"Reading text in {path.name}", _seconds(info, numbers)) as advance:
            texts = read_screen(path, recording.digest, info, advance, numbers)
    else:
        texts = _cached_texts(recording.digest, info, numbers)
    return [
        replace(text, start=max(text.start, span[0]), end=min(text.end, last))
        for text in texts
        if text.start < last and text.end > span[0]
    ]


def read_screen(
    path: Path, digest: str, info: VideoInfo, advance: Advance, numbers: range | None = None
) -> list[ScreenText]:
    """In those blocks, or in all. `advance` counts seconds."""
    if not info.has_picture:
        return []
    numbers = range(math.ceil(info.duration / BLOCK_SECONDS)) if numbers is None else numbers
    left = {n: _span(info, n)[1] - _cached_block(digest, n)[0] for n in numbers}
    advance(_seconds(info, numbers) - sum(max(seconds, 0) for seconds in left.values()))
    if missing := [number for number, seconds in left.items() if seconds > 0]:
        _read_blocks(path, digest, info, missing, advance)
    texts = _cached_texts(digest, info, numbers)
    if unread := [*dict.fromkeys(format_time(text.start) for text in texts if text.text == UNREAD)]:
        more = f" and {len(unread) - 3:,} more times" if len(unread) > 3 else ""
        warn(
            f"{path}: text on screen was seen and not read, at {', '.join(unread[:3])}{more}. "
            f"It is too small or blurred, or in another script. {READABLE}"
        )
    return texts


def _read_blocks(
    path: Path, digest: str, info: VideoInfo, numbers: list[int], advance: Advance
) -> None:
    """A block to a core. Only this thread reports progress, and so hears of a wish to stop."""
    from vidwhen.runtime.onnx import worker_count

    require_ocr()
    done, stopping = queue.SimpleQueue[float](), threading.Event()

    def step(seconds: float) -> None:
        if stopping.is_set():
            raise CancelledError
        done.put(seconds)

    pool = ThreadPoolExecutor(worker_count())
    try:
        for job in [
            pool.submit(_read_block, path, digest, info, number, step) for number in numbers
        ]:
            while not (job.done() and done.empty()):
                with suppress(queue.Empty):
                    advance(done.get(timeout=_POLL_SECONDS))
            job.result()
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


def _read_block(
    path: Path, digest: str, info: VideoInfo, number: int, step: Callable[[float], None]
) -> None:
    """From where it was left. However it ends, what was read is kept."""
    from vidwhen.media.decode import decode_from
    from vidwhen.screen_text.frames import STEP_SECONDS, samples
    from vidwhen.screen_text.ocr import load_ocr
    from vidwhen.screen_text.tracker import Tracker

    (reached, sightings), end = _cached_block(digest, number), _span(info, number)[1]
    tracker: Tracker | None = None

    def save() -> float:
        rows = map(astuple, sightings + (tracker.finish(reached) if tracker else []))
        with atomic_write(_block_path(digest, number), make_folder=True) as file:
            file.write(json.dumps([reached, list(rows)]).encode())
        return time.monotonic() + _SAVE_SECONDS

    due = time.monotonic() + _SAVE_SECONDS
    try:
        with decode_from(path, info.origin, reached) as (_, frames):
            for sample in samples(frames, reached, end):
                if tracker and tracker.shape != sample.grey.shape:  # a phone turned
                    sightings += tracker.finish(sample.time)
                    tracker = None
                tracker = tracker or Tracker(load_ocr(), sample)
                tracker.see(sample, last=sample.time + STEP_SECONDS >= end)
                reached = min(sample.time + STEP_SECONDS, end)
                due = save() if time.monotonic() > due else due
                step(reached - sample.time)
        step(end - reached)
        sightings += tracker.finish(reached) if tracker else []
        tracker, reached = None, end
    finally:
        save()


def _span(info: VideoInfo, number: int) -> Span:
    return number * BLOCK_SECONDS, min((number + 1) * BLOCK_SECONDS, info.duration)


def _seconds(info: VideoInfo, numbers: range) -> float:
    return sum(end - start for start, end in (_span(info, number) for number in numbers))


def _cached_texts(digest: str, info: VideoInfo, numbers: range) -> list[ScreenText]:
    sightings, seconds = list[Sighting](), 0.0
    for number in numbers:
        reached, block = _cached_block(digest, number)
        sightings += block
        seconds += reached - _span(info, number)[0]
    return group(sightings, seconds)


def _cached_block(digest: str, number: int) -> tuple[float, list[Sighting]]:
    """The time up to which it was read, and what was seen."""
    try:
        reached, rows = json.loads(_block_path(digest, number).read_bytes())
        return float(reached), [
            Sighting(start, end, text, Box(*box), *more) for start, end, text, box, *more in rows
        ]
    except (OSError, ValueError, TypeError):
        return number * BLOCK_SECONDS, []


def _block_path(digest: str, number: int) -> Path:
    return cache_folder(digest) / f"screen-text-{VERSION}" / f"{number:06}.json"
