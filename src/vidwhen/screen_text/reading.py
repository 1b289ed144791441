"""The text on screen in a recording, cached by its content a block at a time."""

import json
import math
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from vidwhen.core.cache import cache_folder
from vidwhen.core.extras import require_extra
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Advance, Progress
from vidwhen.core.spans import Span
from vidwhen.core.video import Recording, VideoInfo
from vidwhen.screen_text.grouping import group
from vidwhen.screen_text.sighting import Box, ScreenText, Sighting

VERSION = 1
"""Raise this when a change would read other text. `index --screen-text` then reads it again."""
BLOCK_SECONDS = 120

_POLL_SECONDS = 0.25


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
        ScreenText(max(own.start, span[0]), min(own.end, last), own.lines, own.is_fixture)
        for own in texts
        if own.start < last and own.end > span[0]
    ]


def read_screen(
    path: Path, digest: str, info: VideoInfo, advance: Advance, numbers: range | None = None
) -> list[ScreenText]:
    """In those blocks, or in all. `advance` counts seconds."""
    if not info.has_picture:
        return []
    numbers = range(math.ceil(info.duration / BLOCK_SECONDS)) if numbers is None else numbers
    missing = [number for number in numbers if _cached_block(digest, number) is None]
    advance(_seconds(info, numbers) - _seconds(info, missing))
    if missing:
        _read_blocks(path, digest, info, missing, advance)
    return _cached_texts(digest, info, numbers)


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

    def read_block(number: int) -> None:
        start = number * BLOCK_SECONDS
        sightings = _sightings(path, info, start, min(start + BLOCK_SECONDS, info.duration), step)
        rows = json.dumps([astuple(seen) for seen in sightings])
        with atomic_write(_block_path(digest, number), make_folder=True) as file:
            file.write(rows.encode())

    pool = ThreadPoolExecutor(worker_count())
    try:
        for job in [pool.submit(read_block, number) for number in numbers]:
            while not (job.done() and done.empty()):
                with suppress(queue.Empty):
                    advance(done.get(timeout=_POLL_SECONDS))
            job.result()
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


def _sightings(
    path: Path, info: VideoInfo, start: float, end: float, step: Callable[[float], None]
) -> Iterator[Sighting]:
    from vidwhen.media.decode import decode_from
    from vidwhen.screen_text.frames import STEP_SECONDS, samples
    from vidwhen.screen_text.ocr import load_ocr
    from vidwhen.screen_text.tracker import Tracker

    tracker, reached = None, start
    with decode_from(path, info.origin, start) as (_, frames):
        for sample in samples(frames, start, end):
            if tracker and tracker.shape != sample.grey.shape:  # a phone turned
                yield from tracker.finish(sample.time)
                tracker = None
            tracker = tracker or Tracker(load_ocr(), sample)
            tracker.see(sample, last=sample.time + STEP_SECONDS >= end)
            reached = min(sample.time + STEP_SECONDS, end)
            step(reached - sample.time)
    step(end - reached)
    yield from tracker.finish(reached) if tracker else ()


def _seconds(info: VideoInfo, numbers: range | list[int]) -> float:
    return sum(min(info.duration - number * BLOCK_SECONDS, BLOCK_SECONDS) for number in numbers)


def _cached_texts(digest: str, info: VideoInfo, numbers: range) -> list[ScreenText]:
    blocks = {number: _cached_block(digest, number) for number in numbers}
    read = [number for number, block in blocks.items() if block is not None]
    return group((seen for block in blocks.values() for seen in block or ()), _seconds(info, read))


def _cached_block(digest: str, number: int) -> list[Sighting] | None:
    try:
        rows = json.loads(_block_path(digest, number).read_bytes())
        return [
            Sighting(start, end, text, Box(*box), *more) for start, end, text, box, *more in rows
        ]
    except (OSError, ValueError, TypeError):
        return None


def _block_path(digest: str, number: int) -> Path:
    return cache_folder(digest) / f"screen-text-{VERSION}" / f"{number:06}.json"
