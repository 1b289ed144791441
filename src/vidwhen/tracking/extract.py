"""Tracking a video a minute at a time, in bounded memory.

Each chunk is read with a margin, so that a thing at a seam is seen on both sides of it.
"""

import itertools
import threading
from collections.abc import Callable, Container, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path as FilePath

import numpy as np

from vidwhen.core.boxes import Box, Detector, as_boxes
from vidwhen.core.progress import Advance
from vidwhen.core.spans import Span
from vidwhen.core.track import MOST_AT_ONCE, Track, spans_within
from vidwhen.core.video import CHUNK_SECONDS, VideoInfo
from vidwhen.encoders.base import Embedding, Encoder
from vidwhen.encoders.detr.load import load_detector
from vidwhen.runtime.onnx import worker_count
from vidwhen.tracking.background import Background
from vidwhen.tracking.chains import mean_colours
from vidwhen.tracking.chunk import TrackedChunk
from vidwhen.tracking.looks import Looker
from vidwhen.tracking.motion import Motion
from vidwhen.tracking.parked import Survey, parked_paths, survey
from vidwhen.tracking.paths import Path, find_paths
from vidwhen.tracking.portraits import Portraitist, best_views, picture_without_neighbours
from vidwhen.tracking.reading import read_frames
from vidwhen.tracking.sifting import sifted
from vidwhen.tracking.views import View, find_views

_MARGIN_SECONDS = 1.5
_LEAST_BACKGROUND_SECONDS = 20  # a short last chunk borrows from the one before
_LEAST_SURVEYED_SECONDS = 1.5
_SECONDS_A_LOOK = 0.3  # for progress
_MOST_WORKERS = 4  # each holds a detector's activations


def track_chunks(
    path: FilePath,
    info: VideoInfo,
    numbers: Sequence[int],
    encoder: Encoder,
    advance: Advance = lambda seconds: None,
    detector: Detector | None = None,
    still: Container[int] = (),
) -> Generator[TrackedChunk, None, None]:
    """Each is decoded while the one before is looked at. `advance` counts seconds of footage.

    Little is decoded of the chunks that are known to be `still`.
    """
    stopped = threading.Event()
    reader, pool = ThreadPoolExecutor(1), ThreadPoolExecutor(min(worker_count(), _MOST_WORKERS))
    tracker = _Tracker(detector or load_detector(), encoder, pool, advance)
    jobs = (reader.submit(_read, path, info, n, stopped, n in still) for n in numbers)
    try:
        coming = next(jobs, None)
        while coming:
            footage, coming = coming.result(), next(jobs, None)  # one chunk ahead, and no more
            chunk = tracker.track(footage)
            del footage
            yield chunk
    finally:
        stopped.set()
        reader.shutdown(cancel_futures=True)
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class _Take:
    """The footage between two cuts."""

    motion: Motion
    views: list[View]


@dataclass(frozen=True)
class _Footage:
    chunk: TrackedChunk
    """With no tracks yet."""
    takes: list[_Take]


def _read(
    path: FilePath, info: VideoInfo, number: int, stopped: threading.Event, still: bool
) -> _Footage:
    start = float(number * CHUNK_SECONDS)
    end = min(start + CHUNK_SECONDS, info.duration)
    first = max(min(start - _MARGIN_SECONDS, end - _LEAST_BACKGROUND_SECONDS), 0)
    span = (start, end) if still else (first, end + _MARGIN_SECONDS)
    frames, unreadable = read_frames(path, info, *span, stopped, still)
    views = find_views(frames) if frames else []
    times = [*(frame.time for frame in frames), end]
    heads = [row for row, view in enumerate(views) if view.after_cut or row == 0]
    takes = []
    for head, stop in itertools.pairwise([*heads, len(views)]):
        low, high = views[head].frames.start, views[stop - 1].frames.stop
        if times[high] > start and times[low] < end:
            shifted = [
                replace(view, frames=range(view.frames.start - low, view.frames.stop - low))
                for view in views[head:stop]
            ]
            takes.append(_Take(Motion(frames[low:high], shifted), shifted))
    cuts = (times[view.frames.start] for view in views if view.after_cut)
    moving = ((times[v.frames.start], times[v.frames.stop]) for v in views if not v.fixed)
    chunk = TrackedChunk(
        number,
        start,
        end,
        cuts=tuple(cut for cut in cuts if start <= cut < end),
        camera_moving=spans_within(moving, start, end),
        unreadable=spans_within(unreadable, start, end),
    )
    return _Footage(chunk, takes)


class _Tracker:
    """Takes one video's chunks in turn."""

    def __init__(
        self, detector: Detector, encoder: Encoder, pool: Executor, advance: Advance
    ) -> None:
        self._detector, self._encoder, self._pool, self._advance = detector, encoder, pool, advance
        self._unreported = 0.0

    def track(self, footage: _Footage) -> TrackedChunk:
        chunk, tracks, crowded = footage.chunk, list[Track](), list[Span]()
        self._unreported = chunk.end - chunk.start
        for take in footage.takes:
            tracks += self._track_take(take, chunk, crowded)
        self._advance(self._unreported)
        tracks.sort(key=lambda track: track.start)
        numbered = (replace(track, id=n, individual=n) for n, track in enumerate(tracks, 1))
        return replace(
            chunk, tracks=tuple(numbered), crowded=spans_within(crowded, chunk.start, chunk.end)
        )

    def _tick(self) -> None:
        """How many looks a chunk needs is not known ahead. This is also where a job is stopped."""
        seconds = min(_SECONDS_A_LOOK, self._unreported / 20)
        self._unreported -= seconds
        self._advance(seconds)

    def _track_take(self, take: _Take, chunk: TrackedChunk, crowded: list[Span]) -> list[Track]:
        motion = take.motion
        surveyed = list(self._surveys(take))
        span = chunk.start - _MARGIN_SECONDS, chunk.end + _MARGIN_SECONDS
        parked = {index: found.found for view, _, found in surveyed for index in view}
        looks = Looker(motion, span, parked, self._detector, self._pool, self._tick).looks()
        full = (float(motion.times[i]) for i, seen in looks.items() if len(seen) >= MOST_AT_ONCE)
        crowded += [(time - 1, time + 1) for time in full]
        paths = sifted(motion, find_paths(motion, looks), looks)

        portraitist = Portraitist(self._encoder, self._pool)
        drafts = [_draft(motion, path, paths, chunk, portraitist) for path in paths]
        for view, background, found in surveyed:
            for path in parked_paths(motion, view, found.found, paths):
                box = Box(*(path.boxes[0] / motion.size).tolist())
                crop = portraitist.embed_once(background, box, found.embeddings)
                drafts.append(_draft(motion, path, [], chunk, portraitist, crop))
        tracks = []
        for finish in filter(None, drafts):
            tracks.append(finish())
            self._tick()
        return tracks

    def _surveys(self, take: _Take) -> Iterator[tuple[range, Background, Survey]]:
        """One for each fixed view, in the light that it has half way through."""
        motion = take.motion
        for view in take.views:
            times = motion.times[view.frames]
            background = motion.backgrounds[view.frames[times.searchsorted(times[[0, -1]].mean())]]
            lasts = np.ptp(times) >= _LEAST_SURVEYED_SECONDS
            if background and lasts and (found := survey(background, motion.size, self._detector)):
                yield view.frames, background, found


def _draft(
    motion: Motion,
    path: Path,
    others: Sequence[Path],
    chunk: TrackedChunk,
    portraitist: Portraitist,
    known: Future[Embedding] | None = None,
) -> Callable[[], Track] | None:
    """Starts embedding its crops. None if none of it lies in the chunk."""
    times, boxes = motion.times[path.frames], as_boxes(path.boxes / motion.size)
    if path.frames.stop == len(motion.times) and 0 < chunk.end - times[-1] < 0.5:
        times, boxes = np.append(times, chunk.end), boxes[[*range(len(boxes)), -1]]
    inside = range(*motion.times.searchsorted([chunk.start, chunk.end]).tolist())
    if min(times[-1], chunk.end) <= max(times[0], chunk.start):
        return None
    # A chunk in which nothing changes has no frame of its own, and looks like the one before it.
    if not (views := best_views(motion, path, others, inside or path.frames)):
        return None
    crop_times = motion.times[views] if inside else np.full(len(views), chunk.start)
    crop_boxes = boxes[np.array(views) - path.first]
    places = [Box(*box) for box in crop_boxes.tolist()]
    crops, empty = [known] if known else [], []
    if not known:
        pictures = (partial(picture_without_neighbours, motion, i, path, others) for i in views)
        crops = list(map(portraitist.embed, pictures, places))
        empty = portraitist.embed_empty(motion.backgrounds[views[0]], places[0])

    def finish() -> Track:
        return Track(
            id=0,
            individual=0,
            times=times,
            boxes=boxes,
            name=path.name,
            score=round(path.score, 3),
            moves=path.moves,
            crop_times=crop_times,
            crop_boxes=crop_boxes,
            embeddings=portraitist.stacked(crops),
            backgrounds=portraitist.stacked(empty),
            colours=mean_colours(path.sightings).astype(np.float16),
        ).between(chunk.start, chunk.end)

    return finish
