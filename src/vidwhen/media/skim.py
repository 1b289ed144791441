"""Sampling heavy video by its key frames, and decoding between them only where it matters."""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidwhen.core.video import VideoInfo
from vidwhen.media.clock import attach_header, new_header
from vidwhen.media.container import is_quicktime, open_video
from vidwhen.media.crop import Cropper
from vidwhen.media.decode import MAX_THREADS, Decoder, Skim, TimedFrame, VideoPacket, decode_from
from vidwhen.media.fingerprint import HashingFile
from vidwhen.media.group_reader import GroupReader, Seen
from vidwhen.media.groups import SLOT_SECONDS, Group, Timed, every_packet, groups_of
from vidwhen.media.picture import DisplayTransform
from vidwhen.media.sampling import Look
from vidwhen.media.segmentation import Sampling
from vidwhen.runtime.cpu import core_count

_HEAVY_PIXELS_A_SECOND = 20e6  # 720p and up, where decoding costs more than encoding
_MARGIN_SECONDS = 3 * SLOT_SECONDS  # by then, groups fall as they do in a pass from the start
_NO_LOOP_FILTER = {"skip_loop_filter": "all"}  # what it smooths is finer than a scaled pixel
_SPARSE_SLOT_SECONDS = 1 / 8
_MOST_BYTES_IN_HAND = 128 << 20
_PIXELS_IN_HAND = 4 * 3840 * 2160  # each decoder holds several frames of its own


def is_heavy(info: VideoInfo) -> bool:
    return info.width * info.height * info.frame_rate >= _HEAVY_PIXELS_A_SECOND


@contextmanager
def skim_from(
    path: Path,
    info: VideoInfo,
    start: float,
    side: int,
    sampling: Sampling,
    source: HashingFile | None = None,
) -> Iterator[tuple[Decoder, DisplayTransform, Iterator[Look]] | None]:
    """Looks from `start` on, and perhaps some before. None if every frame must be decoded."""
    with open_video(path, source) as (container, stream), ExitStack() as stack:
        skimmer = _Skimmer(path, container, stream, info, side, sampling, stack)
        looks = stack.enter_context(closing(skimmer.looks(start - _MARGIN_SECONDS)))
        first = next(looks, None) if _has_display_times(container, stream) else None
        if first is not None and first.start <= start:  # a seek into damage lands too late
            assert skimmer.appearance
            yield skimmer.decoder, skimmer.appearance, itertools.chain([first], looks)
            return
    yield None


def _has_display_times(container: InputContainer, stream: VideoStream) -> bool:
    if container.format.name == "avi":  # its packets are timed in the order of decoding
        return not stream.codec_context.has_b_frames
    return av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)


class _Skimmer:
    """Groups are independent, so each core decodes its own."""

    def __init__(
        self,
        path: Path,
        container: InputContainer,
        stream: VideoStream,
        info: VideoInfo,
        side: int,
        sampling: Sampling,
        stack: ExitStack,
    ) -> None:
        self.decoder = Decoder(container, stream, info.origin)
        self.appearance: DisplayTransform | None = None
        self._path, self._side, self._sampling = path, side, sampling
        fitting = max(_PIXELS_IN_HAND // (info.width * info.height), 1)
        self._threads = min(core_count(), MAX_THREADS, fitting)
        joinable = is_quicktime(container) or container.format.name == "flv"
        self._first_header = stream.codec_context.extradata if joinable else None
        self._stack, self._idle = stack, list[GroupReader]()

    def looks(self, start: float) -> Generator[Look, None, None]:
        """Each lasts until the next."""
        decoder, previous = self.decoder, None
        with closing(self._in_order(start)) as looks:
            for look in looks:
                if previous is None:
                    decoder.damage[:] = [time for time in decoder.damage if time >= look.start]
                elif look.start <= previous.start:
                    continue
                else:
                    decoder.reached = look.start
                    yield replace(previous, end=look.start)
                previous = look
        if previous is not None:
            # What follows it was left out on purpose, unless there is damage there.
            damaged = [time for time in decoder.damage if time >= previous.start]
            least = previous.start + decoder.frame_seconds
            end = max(min([decoder.packets_end, *damaged]), least)
            yield replace(previous, end=decoder.hold_last_frame(end))

    def _in_order(self, start: float) -> Generator[Look, None, None]:
        groups = groups_of(self._timed(start))
        pool = ThreadPoolExecutor(self._threads)
        try:
            while unskimmed := (yield from self._side_by_side(groups, pool)):
                yield from self._straight_through(unskimmed)
        finally:
            pool.shutdown(cancel_futures=True)

    def _side_by_side(
        self, groups: Iterator[Group], pool: ThreadPoolExecutor
    ) -> Generator[Look, None, Iterator[Timed] | None]:
        """Stops at packets that cannot be read in groups, and returns them."""
        jobs: deque[tuple[Group, Future[Seen | None]]] = deque()
        last: tuple[Group, Future[Seen]] | None = None
        for group in itertools.chain(groups, [None]):
            key = None
            if group:
                key = pool.submit(self._with_reader, partial(GroupReader.key, group=group))
            if last:
                jobs.append((last[0], pool.submit(self._between, *last, group, key)))
            last = (group, key) if group and key else None
            stopping = group is None or group.rest is not None
            while jobs and (stopping or self._is_full([queued for queued, _ in jobs])):
                if (seen := jobs[0][1].result()) is None:
                    in_hand = [*(queued for queued, _ in jobs), *filter(None, [group])]
                    return every_packet(itertools.chain(in_hand, groups))
                jobs.popleft()
                for time in seen.damage:
                    self.decoder.note_damage(time)
                yield from seen.looks
            if group and group.rest:
                return itertools.chain(group.needed(), group.rest)
        return None

    def _is_full(self, groups: list[Group]) -> bool:
        many = len(groups) > 2 * self._threads
        return many or sum(group.size for group in groups) > _MOST_BYTES_IN_HAND

    def _between(
        self, group: Group, key: Future[Seen], after: Group | None, next_key: Future[Seen] | None
    ) -> Seen | None:
        """None if the next key frame is no whole picture, as with periodic intra refresh."""
        following = next_key.result() if next_key else Seen()
        if after and after.has_key and not (following.looks or following.damage):
            return None
        goal = next(iter(following.looks), None)
        exact = not self._sampling.rough_cuts
        return self._with_reader(lambda reader: reader.between(group, key.result(), goal, exact))

    def _straight_through(self, packets: Iterator[Timed]) -> Iterator[Look]:
        damage: list[float] = []
        with ExitStack() as stack:
            reader = self._new_reader(stack, self._threads)
            for look in reader.looks(packets, damage):
                while damage:
                    self.decoder.note_damage(damage.pop(0))
                yield look

    def _timed(self, start: float) -> Iterator[Timed]:
        time, first_header = 0.0, self._first_header
        for packet in self.decoder.needed(start):
            stated = self.decoder.packet_time(packet)
            time = time if stated is None else round(stated, 6)
            if packet.is_corrupt:
                self.decoder.note_damage(time)
            # A decoder may come to it from a later part of a joined file.
            if first_header and packet.is_keyframe and not new_header(packet):
                attach_header(packet, first_header)
            yield Timed(time, packet)

    def _with_reader(self, work: Callable[[GroupReader], Seen]) -> Seen:
        try:
            reader = self._idle.pop()
        except IndexError:
            reader = self._new_reader(self._stack, 1)
        try:
            return work(reader)
        finally:
            self._idle.append(reader)

    def _new_reader(self, stack: ExitStack, threads: int) -> GroupReader:
        _, stream = stack.enter_context(open_video(self._path))
        codec, region = stream.codec_context, self._sampling.region
        codec.thread_type, codec.thread_count = "AUTO", threads
        if region is None:
            codec.options |= _NO_LOOP_FILTER
        crop: Cropper | None = None

        def prepare(frame: VideoFrame) -> VideoFrame:
            nonlocal crop
            self.appearance = self.appearance or DisplayTransform.of(frame)
            if region and not crop:
                crop = Cropper(region, self.appearance)
            return crop(frame) if crop else frame

        return GroupReader(codec, self._side, self.decoder.frame_time, prepare, bool(region))


def decode_sparsely(
    path: Path, info: VideoInfo, start: float
) -> AbstractContextManager[tuple[Decoder, Iterator[TimedFrame]]]:
    """As `decode_from`, for a caller that needs only a few frames a second.

    Of heavy video it leaves out the frames that no other is drawn from, which halves the work.
    """
    if not is_heavy(info):
        return decode_from(path, info.origin, start)
    return decode_from(path, info.origin, start, _sparse, options=_NO_LOOP_FILTER)


def _sparse(packets: Iterator[tuple[float | None, VideoPacket]]) -> Iterator[VideoPacket]:
    slot = None
    for time, packet in packets:
        codec, last = packet.stream.codec_context, slot
        slot = None if time is None else time // _SPARSE_SLOT_SECONDS
        codec.skip_frame = "NONREF"
        if slot is None or slot != last or not codec.codec.intra_only:
            yield packet


def key_frames_apart(seconds: float) -> Skim:
    """The first key frame in each stretch of that many seconds."""

    def skim(packets: Iterator[tuple[float | None, VideoPacket]]) -> Iterator["VideoPacket | None"]:
        slot = None
        for time, packet in packets:
            if packet.is_keyframe and time is not None and time // seconds != slot:
                slot = time // seconds
                yield from (packet, None)

    return skim
