"""Working through many videos, two at a time, so that decoding one overlaps encoding another."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TypeVar

from vidwhen.core.progress import Advance, Progress

_AT_ONCE = 2

Video = TypeVar("Video")


def for_each_video(
    videos: Sequence[Video],
    work: Callable[[Video, Progress], None],
    verb: str,
    progress: Progress,
    *,
    overlap: bool = True,
) -> None:
    """The first error, or Ctrl-C, stops the rest at their next report of progress."""
    if len(videos) == 1:
        work(videos[0], progress)
        return
    stopping = threading.Event()

    def check(amount: float) -> None:
        if stopping.is_set():
            raise CancelledError

    @contextmanager
    def stoppable(label: str, total: float) -> Iterator[Advance]:
        yield check

    pool = ThreadPoolExecutor(_AT_ONCE if overlap else 1)
    try:
        with progress(f"{verb} {len(videos)} videos", len(videos)) as advance:
            for job in as_completed([pool.submit(work, video, stoppable) for video in videos]):
                job.result()
                advance(1)
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)
