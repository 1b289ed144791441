"""Looking at one group of frames: its key frame, and as little of the rest as will do."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame

from vidwhen.media.groups import Group, Timed, last_change
from vidwhen.media.picture import Pixels, Scaler
from vidwhen.media.sampling import THUMBNAIL_SIDE, Look, Looker, tick_at
from vidwhen.media.segmentation import distance, moved_share

_MOST_UNSEEN_SECONDS = 2.01  # key frames every 2 s are 2.002 s apart at NTSC rates
_GAP_SECONDS = 0.3
_CUT_DISTANCE = 0.25  # above it lie 99.5% of the train reels' splices, and 12% of takes' groups
_CLOCK_SHARE = 0.01  # of the picture, which a burnt-in clock changes
_BURST = 3.0
_HELD_SECONDS = 0.2  # a frame that is on screen for this long is never skipped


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
        self._latest: Pixels | None = None

    def key(self, group: Group) -> Seen:
        seen = Seen()
        if group.has_key:
            seen.looks = list(self.looks([(group.packets[0], True)], seen.damage))
        return seen

    def between(self, group: Group, key: Seen, following: Look | None, exact: bool) -> Seen:
        """`following` is the next key frame. With `exact`, cuts are found to the frame."""
        if not key.looks or key.damage:
            return self._read(group, math.inf, None)
        until = self._wanted_until(group, key.looks[0], following)
        goal = following.sparse if following and exact else None
        cut_ahead = goal is not None and _is_cut(key.looks[0].sparse, goal)
        if len(group.needed()) == 1 or not (cut_ahead or until > group.start):
            seen = key
        elif cut_ahead and group.end - group.start <= _MOST_UNSEEN_SECONDS:
            seen = self._read(group, until, goal)
        else:
            # Encoders that write long groups put a key frame on a cut, so one inside is rare.
            seen, doubt = self._read_lightly(group, until, goal, exact)
            if doubt is not None:
                seen = self._read(group, max(until, doubt), goal)
        return _with_gaps(seen, group) if exact else seen

    def looks(self, packets: Iterable[tuple[Timed, bool]], damage: list[float]) -> Iterator[Look]:
        """A packet marked False is decoded only if other frames are drawn from it."""
        held: tuple[Look, VideoFrame] | None = None
        self._latest = None
        for frame in self._frames(packets, damage):
            time = self._time_of(frame)
            if time is None or (held and time <= held[0].start):
                continue
            if frame.is_corrupt:
                damage.append(time)
            if held:
                sampled = tick_at(held[0].start) < tick_at(time)
                pixels = self._looker.full(held[1]) if sampled else None
                yield replace(held[0], end=time, pixels=pixels)
            frame = self._prepare(frame)
            self._latest = self._looker.sparse(frame)
            held = Look(time, math.inf, self._latest, None), frame
        if held:
            yield replace(held[0], pixels=self._looker.full(held[1]))

    def _frames(
        self, packets: Iterable[tuple[Timed, bool]], damage: list[float]
    ) -> Iterator[VideoFrame]:
        codec, time = self._codec, 0.0
        codec.flush_buffers()
        for (time, packet), wanted in packets:
            codec.skip_frame = "DEFAULT" if wanted else "NONREF"
            try:
                yield from codec.decode(packet)
            except av.FFmpegError:
                damage.append(time)
        try:
            yield from codec.decode(None)
        except av.FFmpegError:
            damage.append(time)

    def _wanted_until(self, group: Group, key: Look, following: Look | None) -> float:
        """How far to decode, so that nothing that lasts two seconds or shows in sizes is lost."""
        # Packets' sizes tell of the whole picture, in which a region's event may be too small.
        change = None if self._cropped else last_change(group, 1)
        if following is None:
            return -math.inf if change == -math.inf else math.inf
        regular = group.end - _MOST_UNSEEN_SECONDS
        assert key.pixels is not None and following.pixels is not None
        ends = [self._small.shrink(pixels) for pixels in (key.pixels, following.pixels)]
        if change is None or moved_share(*ends) > _CLOCK_SHARE:
            return regular
        return max(min(change, regular), last_change(group, _BURST) or -math.inf)

    def _read(self, group: Group, until: float, goal: Pixels | None) -> Seen:
        """Every frame up to `until`, and on for as long as a cut lies between it and `goal`."""
        damage: list[float] = []
        packets = ((own, True) for own in self._as_far_as(group, until, goal))
        return Seen(list(_inside(group, self.looks(packets, damage))), damage)

    def _read_lightly(
        self, group: Group, until: float, goal: Pixels | None, exact: bool
    ) -> tuple[Seen, float | None]:
        """The same for half the work. It gives up at a time where a skipped frame matters."""
        seen, times = Seen(), _times(group)
        lasting = {a for a, b in itertools.pairwise([*times, math.inf]) if b - a > _HELD_SECONDS}
        packets = (
            (own, own.packet.is_keyframe or own.time in lasting)
            for own in self._as_far_as(group, until, goal)
        )
        for look in _inside(group, self.looks(packets, seen.damage)):
            last = seen.looks[-1] if seen.looks else look
            if (
                exact
                and _skips(times, last.start, look.start)
                and _is_cut(last.sparse, look.sparse)
            ):
                return seen, look.start
            seen.looks.append(look)
        return seen, max(seen.damage, default=None)  # skipping may be what caused it

    def _as_far_as(self, group: Group, until: float, goal: Pixels | None) -> Iterator[Timed]:
        packets = group.needed()
        reaching = min((own.time for own in packets if own.time >= until), default=math.inf)
        last = max((place for place, own in enumerate(packets) if own.time <= reaching), default=0)
        for place, own in enumerate(packets):
            latest = self._latest
            if place > last and (
                goal is None or (latest is not None and not _is_cut(latest, goal))
            ):
                return
            yield own


def _is_cut(before: Pixels, after: Pixels) -> bool:
    return distance(before, after) >= _CUT_DISTANCE


def _inside(group: Group, looks: Iterable[Look]) -> Iterator[Look]:
    """Less the next key frame, which an open GOP decodes too."""
    return (look for look in looks if look.start < group.end)


def _times(group: Group) -> list[float]:
    return sorted(own.time for own in group.needed() if own.time < group.end)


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
