"""A stream as groups of packets that decode on their own, and what the packets' sizes tell."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.media.decode import VideoPacket

SLOT_SECONDS = 1.0
"""Key frames that come more often than this share a group."""

_ALL_INTRA_SLOT_SECONDS = 0.5
_SPLIT_BYTES = 32 << 20
_MOST_HELD_BYTES, _MOST_HELD_PACKETS = 96 << 20, 4096
_WINDOW_SECONDS = 0.5
# As shares of the key frame's size:
_QUIET = 0.05  # with more noise or padding than this, an event need not show in the sizes
_SMALL_FIGURE = 0.001


class Timed(NamedTuple):
    """A packet, and when its frame is shown."""

    time: float
    packet: VideoPacket


@dataclass(frozen=True)
class Group:
    """The frames shown in [start, end). Only a stream's first may lack a key frame."""

    packets: list[Timed]
    """In decoding order."""
    end: float = math.inf
    overlap: tuple[Timed, ...] = ()
    """In an open GOP, its last frames are decoded after the next key frame. That, and those."""
    rest: Iterator[Timed] | None = None
    """What follows `packets` in a group too large to hold. Read it before the next group."""
    next_calm: float = math.inf

    @property
    def start(self) -> float:
        return self.packets[0].time

    @property
    def has_key(self) -> bool:
        """An edit list can hide a key frame, and then it stands for nothing."""
        return self.packets[0].packet.is_keyframe and not self.packets[0].packet.is_discard

    @property
    def size(self) -> int:
        return sum(own.packet.size for own in self.packets)

    @property
    def calm(self) -> float:
        """The largest frame of its calmest half second, since B frames are small in any case."""
        times, costs = _costs(self)
        if not len(times):
            return math.inf
        _, windows = np.unique((times - self.start) // _WINDOW_SECONDS, return_inverse=True)
        largest = np.zeros(windows.max() + 1)
        np.maximum.at(largest, windows, costs)
        return float(largest[: max(len(largest) - 1, 1)].min())  # the last may be cut short

    def needed(self) -> list[Timed]:
        """Frames shown before the key frame are the last group's."""
        first = self.start if self.packets[0].packet.is_keyframe else -math.inf
        return [*(own for own in self.packets if own.time >= first), *self.overlap]


def groups_of(packets: Iterable[Timed]) -> Iterator[Group]:
    """Where a group begins depends only on the second or two around, so seeking changes nothing."""
    waiting: Group | None = None
    for group in _split(iter(packets)):
        if waiting is not None:
            early = tuple(own for own in group.packets if own.time < group.start)
            overlap = (group.packets[0], *early) if early else ()
            yield replace(waiting, end=group.start, overlap=overlap, next_calm=group.calm)
        waiting = None if group.rest else group
        if group.rest:
            yield group
    if waiting is not None:
        yield waiting


def _split(packets: Iterator[Timed]) -> Iterator[Group]:
    held: list[Timed] = []
    size, last_key = 0, 0

    def up_to_next_key() -> Iterator[Timed]:
        for own in packets:
            if own.packet.is_keyframe:
                held.append(own)
                return
            yield own

    for own in packets:
        if held and own.packet.is_keyframe:
            key = held[last_key]
            if last_key and own.time - key.time >= SLOT_SECONDS:  # a long GOP stands alone
                yield Group(held[:last_key])
                held, last_key = held[last_key:], 0
            slot = _ALL_INTRA_SLOT_SECONDS if key is held[-1] else SLOT_SECONDS
            alone = not held[0].packet.is_keyframe or size > _SPLIT_BYTES
            if alone or own.time // slot != key.time // slot:
                yield Group(held)
                held, size = [], 0
            last_key = len(held)
        held.append(own)
        size += own.packet.size
        if not own.packet.is_keyframe and (
            size > _MOST_HELD_BYTES or len(held) > _MOST_HELD_PACKETS
        ):
            begun, held, size, last_key = held, [], 0, 0
            yield Group(begun, rest=up_to_next_key())
    if held:
        yield Group(held)


def every_packet(groups: Iterable[Group]) -> Iterator[Timed]:
    for group in groups:
        yield from itertools.chain(group.packets, group.rest or ())


def last_change(group: Group, burst: float) -> float | None:
    """When its packets last show that something happens, or None if they cannot tell.

    In a still scene a frame costs next to nothing, and anything that enters costs more. That is
    so where a frame is `burst` times as large as in the calmest half second of this group or the
    next. The first half second is left out: its frames go on sharpening the key frame.
    """
    key_size, calm = group.packets[0].packet.size, min(group.calm, group.next_calm)
    times, costs = _costs(group)
    if not len(times) or calm > _QUIET * key_size:
        return None
    stirred = costs > burst * calm + _SMALL_FIGURE * key_size
    return float(times[stirred & (times >= group.start + _WINDOW_SECONDS)].max(initial=-math.inf))


def _costs(group: Group) -> Floats:
    """The times and the sizes of its packets, less the key frames."""
    sizes = [(own.time, own.packet.size) for own in group.needed() if not own.packet.is_keyframe]
    return np.array(sizes, np.float64).reshape(-1, 2).T
