"""Looking at one group of frames: its key frame, and as little of the rest as will do."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame

from vidwhen.media.groups import Group, Timed, is_quiet, last_change
from vidwhen.media.picture import Pixels, Scaler
from vidwhen.media.sampling import THUMBNAIL_SIDE, Look, Looker, tick_at
from vidwhen.media.segmentation import distance, moved_share

_MOST_UNSEEN_SECONDS = 2.01  # key frames every 2 s are 2.002 s apart at NTSC rates
_MOST_UNSEEN_IN_DOUBT = 1.01
_GAP_SECONDS = 0.3
_CUT_DISTANCE = 0.25  # above it lie 99.5% of the train reels' splices, and 12% of takes' groups
_CLOCK_SHARE = 0.01  # of the picture, which a burnt-in clock changes
_CALM_LEVELS = 10  # on average, out of 255
_BURST, _UNEVEN_IF_BUSY, _UNEVEN = 3.0, 1.6, 1.3  # times the size of a calm frame
_HELD_SECONDS = 0.2  # a frame that is on screen for this long is never skipped
_MOST_REORDERED = 16
_END_OF_SEQUENCE = b"\0\0\0\1\x0a"  # H.264's, after a start code or a length alike

Skips = Literal["nothing", "calm", "all"]
"""Of the frames that no other is drawn from. Calm ones lie between two that look alike."""


class Decoded(NamedTuple):
    """A frame, and a few hundred of its pixels."""

    time: float
    frame: VideoFrame
    sparse: Pixels


@dataclass
class Seen:
    """Looks in the order shown. The last lasts until whatever comes next."""

    looks: list[Look] = field(default_factory=list)
    damage: list[float] = field(default_factory=list)


class GroupReader:
    """One decoder, for one thread at a time. What it gives never depends on what it read before."""

    def __init__(
        self,
        codec: VideoCodecContext,
        side: int,
        time_of: Callable[[VideoFrame], float | None],
        prepare: Callable[[VideoFrame], VideoFrame],
        cropped: bool,
    ) -> None:
        self._cropped = cropped
        self._codec, self._time_of, self._prepare = codec, time_of, prepare
        self._looker = Looker(side)
        self._small = Scaler(THUMBNAIL_SIDE, THUMBNAIL_SIDE, how="AREA")
        self._is_h264, self._end_of_sequence = codec.name == "h264", av.Packet(5)
        self._end_of_sequence.update(_END_OF_SEQUENCE)
        self._time = 0.0
        self._latest: Pixels | None = None

    def key(self, group: Group) -> Seen:
        seen = Seen()
        if group.has_key:
            seen.looks = list(self.looks(group.packets[:1], seen.damage))
        return seen

    def between(self, group: Group, key: Seen, following: Look | None, exact: bool) -> Seen:
        """`following` is the next key frame. With `exact`, cuts are found to the frame."""
        if not key.looks or key.damage:
            return self._read(group, math.inf, None, "nothing")
        until = self._wanted_until(group, key.looks[0], following)
        goal = following.sparse if following and exact else None
        cut_ahead = goal is not None and _is_cut(key.looks[0].sparse, goal)
        if len(group.needed()) == 1 or not (cut_ahead or until > group.start):
            return _with_gaps(key, group) if exact else key
        # Encoders that write long groups put a key frame on a cut, so one inside is rare.
        hopeful = not cut_ahead or group.end - group.start > _MOST_UNSEEN_SECONDS
        seen = self._read(group, until, goal, "all" if hopeful and not self._is_h264 else "calm")
        missed = [*seen.damage, *(_inexact_cuts(seen, group) if exact else ())]
        if missed:
            seen = self._read(group, max(until, *missed), goal, "nothing")
        return _with_gaps(seen, group) if exact else seen

    def looks(self, packets: Iterable[Timed], damage: list[float]) -> Iterator[Look]:
        """Of every frame."""
        self._codec.flush_buffers()
        batches = (self._decode(timed, damage) for timed in itertools.chain(packets, [None]))
        return self._looks(itertools.chain.from_iterable(batches))

    def _looks(self, frames: Iterable[Decoded]) -> Iterator[Look]:
        held: tuple[Look, VideoFrame] | None = None
        self._latest = None
        for time, frame, sparse in frames:
            if held and time <= held[0].start:
                continue
            if held:
                sampled = tick_at(held[0].start) < tick_at(time)
                pixels = self._looker.full(held[1]) if sampled else None
                yield replace(held[0], end=time, pixels=pixels)
            self._latest, held = sparse, (Look(time, math.inf, sparse, None), frame)
        if held:
            yield replace(held[0], pixels=self._looker.full(held[1]))

    def _decode(
        self, timed: Timed | None, damage: list[float], wanted: bool = True, at_once: bool = False
    ) -> Iterator[Decoded]:
        """A frame that is not `wanted` is decoded only if others are drawn from it."""
        self._codec.skip_frame, frames = "DEFAULT" if wanted else "NONREF", []
        self._time = timed.time if timed else self._time
        try:
            frames = self._codec.decode(timed and timed.packet)
        except av.FFmpegError:
            damage.append(self._time)
        if at_once and self._is_h264 and self._codec.has_b_frames:
            # FFmpeg then gives up the frame that it holds back, and keeps its references.
            self._codec.skip_frame = "DEFAULT"
            with suppress(av.FFmpegError):
                frames += self._codec.decode(self._end_of_sequence)
        for frame in frames:
            if (time := self._time_of(frame)) is not None:
                damage += [time] * frame.is_corrupt
                prepared = self._prepare(frame)
                yield Decoded(time, prepared, self._looker.sparse(prepared))

    def _read(self, group: Group, until: float, goal: Pixels | None, skips: Skips) -> Seen:
        """Up to `until`, and on for as long as a cut lies between it and `goal`."""
        damage: list[float] = []
        frames = self._frames(group, self._as_far_as(group, until, goal), skips, damage)
        # An open GOP decodes the next key frame too.
        return Seen([look for look in self._looks(frames) if look.start < group.end], damage)

    def _frames(
        self, group: Group, packets: Iterable[Timed], skips: Skips, damage: list[float]
    ) -> Iterator[Decoded]:
        """In the order shown. A B frame is decoded after its neighbours, which can judge it."""
        times = sorted(timed.time for timed in group.needed())
        lasting = {a for a, b in itertools.pairwise([*times, math.inf]) if b - a > _HELD_SECONDS}
        seen, waiting = dict[float, Pixels](), list[Decoded]()
        self._codec.flush_buffers()
        for timed in packets:
            time = timed.time
            is_spare = skips == "all" or (skips == "calm" and _is_calm_around(time, seen))
            wanted = not is_spare or time in lasting or timed.packet.is_keyframe
            for decoded in self._decode(timed, damage, wanted, at_once=skips == "calm"):
                seen[decoded.time] = decoded.sparse
                bisect.insort(waiting, decoded, key=lambda frame: frame.time)
            times.remove(time)
            seen = dict(list(seen.items())[-_MOST_REORDERED:])
            unread = times[0] if times else math.inf
            while waiting and (waiting[0].time <= unread or len(waiting) > _MOST_REORDERED):
                yield waiting.pop(0)
        yield from sorted([*waiting, *self._decode(None, damage)], key=lambda frame: frame.time)

    def _wanted_until(self, group: Group, key: Look, following: Look | None) -> float:
        """How far to decode, so that nothing that lasts two seconds or shows in sizes is lost."""
        # Packets' sizes tell of the whole picture, in which a region's event may be too small.
        quiet = is_quiet(group) and not self._cropped
        if following is None:
            return -math.inf if quiet and last_change(group, 1) < group.start else math.inf
        assert key.pixels is not None and following.pixels is not None
        ends = [self._small.shrink(pixels) for pixels in (key.pixels, following.pixels)]
        busy, until = moved_share(*ends) > _CLOCK_SHARE, group.end - _MOST_UNSEEN_SECONDS
        if quiet and not busy:
            until = min(until, last_change(group, 1))
        elif self._cropped or last_change(group, _UNEVEN_IF_BUSY if busy else _UNEVEN) > -math.inf:
            # Amid noise, a new picture costs only a little more than the old, or less.
            until = group.end - _MOST_UNSEEN_IN_DOUBT
        return max(until, last_change(group, _BURST))

    def _as_far_as(self, group: Group, until: float, goal: Pixels | None) -> Iterator[Timed]:
        packets = group.needed()
        reaching = min((time for time, _ in packets if time >= until), default=math.inf)
        last = max((n for n, timed in enumerate(packets) if timed.time <= reaching), default=0)
        yield from packets[: last + 1]
        if goal is None:
            return
        judged = None
        for timed in packets[last + 1 :]:
            if (latest := self._latest) is not None and latest is not judged:
                if not _is_cut(latest, goal):
                    return
                judged = latest
            yield timed


def _is_calm_around(time: float, seen: dict[float, Pixels]) -> bool:
    before = max((other for other in seen if other < time), default=None)
    after = min((other for other in seen if other > time), default=None)
    return before is not None and after is not None and _is_calm(seen[before], seen[after])


def _is_calm(one: Pixels, other: Pixels) -> bool:
    return bool(np.abs(np.subtract(one, other, dtype=np.int16)).mean() < _CALM_LEVELS)


def _inexact_cuts(seen: Seen, group: Group) -> Iterator[float]:
    """Those that may lie on a frame that was skipped."""
    times = _times(group)
    for before, after in itertools.pairwise(seen.looks):
        if _skips(times, before.start, after.start) and _is_cut(before.sparse, after.sparse):
            yield after.start


def _is_cut(before: Pixels, after: Pixels) -> bool:
    return not _is_calm(before, after) and distance(before, after) >= _CUT_DISTANCE


def _times(group: Group) -> list[float]:
    return sorted(time for time, _ in group.needed() if time < group.end)


def _skips(times: list[float], start: float, end: float) -> bool:
    """Whether a frame is shown after `start` and before `end`."""
    return bisect.bisect_right(times, start) < bisect.bisect_left(times, end)


def _with_gaps(seen: Seen, group: Group) -> Seen:
    times, looks = _times(group), []
    for look in seen.looks:
        end = min(look.end, group.end)
        is_gap = end - look.start > _GAP_SECONDS and _skips(times, look.start, end)
        looks.append(replace(look, before_gap=is_gap))
    return Seen(looks, seen.damage)
