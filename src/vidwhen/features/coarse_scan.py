"""A coarse look at a long video, to tell which of its minutes to encode first."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.progress import Advance
from vidwhen.core.region import Region
from vidwhen.core.spans import Span
from vidwhen.core.video import VideoInfo
from vidwhen.encoders.base import Encoder
from vidwhen.media.crop import Cropper
from vidwhen.media.decode import decode_from
from vidwhen.media.picture import DisplayTransform, Scaler
from vidwhen.media.skim import key_frames_apart
from vidwhen.runtime.onnx import worker_count

_APART_SECONDS = 12.0
_MERGED = 0.3  # cheaper than `fast`: these vectors only decide the order of the work
_THUMBNAIL_SIDE, _CHANGED_LEVELS = 16, 16


def coarse_scan(
    path: Path,
    info: VideoInfo,
    encoder: Encoder,
    span: Span,
    advance: Advance,
    region: Region | None = None,
) -> Iterator[tuple[float, NDArray[np.float32]]]:
    """Times and vectors of some key frames. One that looks like the last is passed over."""
    side = encoder.info.side
    full, small = Scaler(side, side), Scaler(_THUMBNAIL_SIDE, _THUMBNAIL_SIDE, how="AREA")
    jobs: deque[tuple[float, Future[NDArray[np.float32]]]] = deque()
    last, due, reached = None, span[0], span[0]
    appearance = None
    with (
        ThreadPoolExecutor(worker_count()) as workers,
        decode_from(path, info.origin, span[0], key_frames_apart(_APART_SECONDS)) as (_, frames),
    ):
        for shown in frames:
            appearance = appearance or DisplayTransform.of(shown.frame)
            if shown.start >= span[1]:
                break
            if shown.start < due:  # a format that cannot be skimmed gives every frame
                continue
            due = (shown.start // _APART_SECONDS + 1) * _APART_SECONDS
            advance(shown.start - reached)
            frame = Cropper(region, appearance)(shown.frame) if region else shown.frame
            reached, pixels = shown.start, full(frame)
            thumbnail = small.shrink(pixels).astype(np.int16)
            if last is None or np.abs(thumbnail - last).max() > _CHANGED_LEVELS:
                last, picture = thumbnail, appearance.show(pixels)
                jobs.append((reached, workers.submit(encoder.embed_frame, picture, _MERGED)))
            while len(jobs) > 2 * worker_count():
                time, job = jobs.popleft()
                yield time, job.result()
        yield from ((time, job.result()) for time, job in jobs)
