"""Decoding a span for the tracker. Of heavy video, only key frames until something stirs."""

import itertools
import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from av.video.frame import VideoFrame

from vidwhen.core.spans import Span
from vidwhen.core.track import merged_spans
from vidwhen.core.video import VideoInfo
from vidwhen.media.decode import Decoder, TimedFrame, VideoPacket, decode_from
from vidwhen.media.groups import Group, Timed, every_packet, groups_of, is_quiet, last_change
from vidwhen.media.skim import decode_sparsely, is_heavy
from vidwhen.media.stillness import clock_in
from vidwhen.tracking.frames import Frame, Shrinker, changed_pixels, changing_frames
from vidwhen.tracking.views import Outline, is_same_place, outline, shows

_PAIRS, _PAIR_SECONDS = 4, 30
_UNSEEN_IF_QUIET, _UNSEEN_IN_NOISE = 7.9, 4.1  # seconds between the key frames that are compared
_BURST, _UNEVEN = 3.0, 1.3  # times the size of a calm frame, in a quiet and in a noisy stream
_MORE_THAN_A_CLOCK = 0.006  # a frame's size, as a share of the key frame's
_STILL_SECONDS = 0.2
_SEEK_MARGIN_SECONDS = 1.001  # the decoder begins at the key frame this long before a time


def read_frames(
    path: Path, info: VideoInfo, start: float, end: float, stopped: threading.Event, still: bool
) -> tuple[list[Frame], list[Span]]:
    """The frames, and the spans that could not be decoded.

    `still` says that the frames which were sampled for the index all look alike.
    """
    end, unreadable = min(end, info.duration), list[Span]()

    def read(decoder: Decoder, decoded: Iterable[TimedFrame], span: Span) -> list[Frame]:
        wanted = itertools.takewhile(lambda _: not stopped.is_set(), decoded)
        frames = list(changing_frames(wanted, info, *span))
        unreadable.extend((time, time + 1) for time in decoder.damage)
        return frames

    frames, busy = list[Frame](), [(start, end)]
    if is_heavy(info):
        scan = _Scan(end, still)
        with decode_from(path, info.origin, start, scan.key_frames) as opened:
            frames = read(*opened, (start, end))
        busy = list(merged_spans([*scan.stirred, *(() if still else _changes(frames, scan.keys))]))
    elif still:
        with decode_from(path, info.origin, start) as (decoder, decoded):
            frames = read(decoder, decoded, (start, min(start + _STILL_SECONDS, end)))
        return [*frames, *(replace(last, time=end) for last in frames[-1:])], unreadable
    for first, last in busy:
        entry = first + _SEEK_MARGIN_SECONDS if start < first < end - 2 else max(first, start)
        span = max(first, start), min(last, end)
        if span[0] < span[1]:
            with decode_sparsely(path, info, entry) as (decoder, decoded):
                inner = read(decoder, decoded, span)
            frames = [frame for frame in frames if not span[0] <= frame.time < span[1]] + inner
            if decoder.reached < span[1] - 1:
                unreadable.append((decoder.reached, span[1]))
    return sorted(frames, key=lambda frame: frame.time), unreadable


class _Scan:
    """Picks key frames to decode, and notes where the packets' sizes tell of more."""

    def __init__(self, end: float, still: bool) -> None:
        self._end, self._still = end, still
        self.keys: list[float] = []
        self.stirred: list[Span] = []

    def key_frames(
        self, packets: Iterator[tuple[float | None, VideoPacket]]
    ) -> Iterator["VideoPacket | None"]:
        timed = (Timed(round(time or 0, 6), packet) for time, packet in packets)
        was_still, reached = False, 0.0
        for group in (groups := groups_of(timed)):
            keyless = not group.packets[0].packet.is_keyframe
            if keyless or group.rest or group.start < reached - 1:
                # Such a stream cannot be skimmed. It is read in full, from here on.
                rest = every_packet(itertools.chain([group], groups))
                yield from (packet for _, packet in rest)
                return
            still = is_quiet(group) and last_change(group, _BURST) < group.start
            if _stirs(group):
                self.stirred.append((group.start, group.end))
            due = not (still and was_still) or group.start - self.keys[-1] > _UNSEEN_IF_QUIET
            if (due and not (self._still and self.keys)) or group.end >= self._end:
                self.keys.append(group.start)
                wanted = group.packets[:1] if group.has_key else group.packets
                yield from (*(packet for _, packet in wanted), None)
            if group.start >= self._end:
                return
            was_still, reached = still, group.packets[-1].time
        self.stirred.append((self.keys[-1] if self.keys else 0, math.inf))  # no key frame follows


def _stirs(group: Group) -> bool:
    """Whether something may come and go before the next key frame."""
    if not group.has_key:  # an edit list hides it
        return True
    if is_quiet(group):
        large = group.costs[1].max() > _MORE_THAN_A_CLOCK * group.key_cost
        return bool(large) and last_change(group, _BURST) >= group.start
    return group.end - group.start > _UNSEEN_IN_NOISE or last_change(group, _UNEVEN) >= group.start


def _changes(frames: Sequence[Frame], keys: Sequence[float]) -> Iterator[Span]:
    """From the key frame before each that differs from it, other than in a burned-in clock."""
    pairs = [(a, b) for a, b in itertools.pairwise(frames) if a.grey is not b.grey]
    if not (pairs and keys):
        return
    changed = np.array([changed_pixels(*pair) for pair in pairs])
    clock = clock_in(changed, len(keys))
    for (_, frame), pixels in zip(pairs, changed, strict=True):
        if (pixels > clock).any():
            yield max((key for key in keys if key < frame.time - 1e-3), default=0), frame.time
    # What the last key frame showed may have changed before the next.
    if (changed[-1] > clock).any():
        yield pairs[-1][1].time, min((k for k in keys if k > pairs[-1][1].time), default=math.inf)


def _frame_near(path: Path, info: VideoInfo, time: float, slack: float) -> VideoFrame:
    """A key frame if there is one so shortly before, since it alone needs decoding."""
    with decode_from(path, info.origin, time) as (_, frames):
        for shown in frames:
            if shown.end > time - slack:
                break
        return shown.frame


def stays_put(path: Path, info: VideoInfo) -> bool:
    """Compares a few pairs of frames. Each pair is close in time, so that the light is alike."""
    apart = min(info.duration / 3, _PAIR_SECONDS)
    starts = np.linspace(0, info.duration - apart - 0.1, _PAIRS).clip(0).tolist()
    shrinker: Shrinker | None = None

    @cache
    def outline_at(time: float) -> Outline:
        nonlocal shrinker
        frame = _frame_near(path, info, time, apart / 5)
        shrinker = shrinker or Shrinker(info, frame)
        return outline(shrinker.small(frame, time).grey)

    pairs = [(outline_at(start), outline_at(start + apart)) for start in starts]
    usual = np.median(pairs, axis=(0, 1))
    same = [is_same_place(*pair) or all(shows(usual, one) for one in pair) for pair in pairs]
    return sum(same) >= _PAIRS - 1
