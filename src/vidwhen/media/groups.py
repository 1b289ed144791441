"""A stream as groups of packets that decode on their own, and what the packets' sizes tell."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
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
_SMALL_FIGURE, _SHARPENING, _OTHER_PICTURE = 0.001, 0.01, 0.1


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
        return sum(timed.packet.size for timed in self.packets)

    @cached_property
    def key_cost(self) -> int:
        return _cost(self.packets[0].packet)

    @cached_property
    def costs(self) -> Floats:
        """The times and the sizes of its packets, less the key frames."""
        sizes = [(time, _cost(packet)) for time, packet in self.needed() if not packet.is_keyframe]
        return np.array(sizes, np.float64).reshape(-1, 2).T

    @property
    def calm_nearby(self) -> float:
        """An event may fill the group itself."""
        return min(self.calm, self.next_calm)

    @cached_property
    def calm(self) -> float:
        """The largest frame of its calmest half second, since B frames are small in any case."""
        times, costs = self.costs
        if not len(times):
            return math.inf
        _, windows = np.unique((times - self.start) // _WINDOW_SECONDS, return_inverse=True)
        largest = np.zeros(windows.max() + 1)
        np.maximum.at(largest, windows, costs)
        return float(largest[: max(len(largest) - 1, 1)].min())  # the last may be cut short

    def needed(self) -> list[Timed]:
        """Frames shown before the key frame are the last group's."""
        first = self.start if self.packets[0].packet.is_keyframe else -math.inf
        return [*(timed for timed in self.packets if timed.time >= first), *self.overlap]


def groups_of(packets: Iterable[Timed]) -> Iterator[Group]:
    """Where a group begins depends only on the second or two around, so seeking changes nothing."""
    waiting: Group | None = None
    for group in _split(iter(packets)):
        if waiting is not None:
            early = tuple(timed for timed in group.packets if timed.time < group.start)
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
        for timed in packets:
            if timed.packet.is_keyframe:
                held.append(timed)
                return
            yield timed

    for timed in packets:
        if held and timed.packet.is_keyframe:
            key = held[last_key]
            if last_key and timed.time - key.time >= SLOT_SECONDS:  # a long GOP stands alone
                yield Group(held[:last_key])
                held, last_key = held[last_key:], 0
            slot = _ALL_INTRA_SLOT_SECONDS if key is held[-1] else SLOT_SECONDS
            alone = not held[0].packet.is_keyframe or size > _SPLIT_BYTES
            if alone or timed.time // slot != key.time // slot:
                yield Group(held)
                held, size = [], 0
            last_key = len(held)
        held.append(timed)
        size += timed.packet.size
        if not timed.packet.is_keyframe and (
            size > _MOST_HELD_BYTES or len(held) > _MOST_HELD_PACKETS
        ):
            begun, held, size, last_key = held, [], 0, 0
            yield Group(begun, rest=up_to_next_key())
    if held:
        yield Group(held)


def every_packet(groups: Iterable[Group]) -> Iterator[Timed]:
    for group in groups:
        yield from itertools.chain(group.packets, group.rest or ())


def is_quiet(group: Group) -> bool:
    """Whether its frames cost so little that anything which moves must show in their sizes."""
    return bool(group.costs.size) and group.calm_nearby <= _QUIET * group.key_cost


def last_change(group: Group, burst: float) -> float:
    """When a frame last costs `burst` times as much as the calm ones, or minus infinity.

    A still picture costs next to nothing once it has appeared, so one frame may be all the sign
    there is. An encoder may also make that frame a key frame.
    """
    (times, costs), key_cost = group.costs, group.key_cost
    # The first frames go on sharpening the key frame.
    least = np.where(times < group.start + _WINDOW_SECONDS, _SHARPENING, _SMALL_FIGURE) * key_cost
    changes = times[costs > burst * group.calm_nearby + least].tolist()
    for time, packet in group.packets[1:]:
        if packet.is_keyframe and abs(_cost(packet) - key_cost) > _OTHER_PICTURE * key_cost:
            changes.append(time)
    return float(max(changes, default=-math.inf))


def _cost(packet: VideoPacket) -> int:
    """Its bytes, less the filler with which an encoder keeps a constant bit rate."""
    if memoryview(packet)[-4:-1] not in (b"\xff" * 3, b"\0" * 3):
        return packet.size
    return len(bytes(packet).rstrip(b"\0\x80\xff"))
