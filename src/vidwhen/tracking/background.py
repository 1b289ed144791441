"""A fixed camera's empty background, and what stands out from it in each frame."""

import itertools
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Boxes, as_boxes
from vidwhen.media.picture import Pixels
from vidwhen.tracking.frames import Frame

Mask = NDArray[np.uint8]
"""1 in the foreground, and 0 elsewhere."""

GRAIN_BLUR = 0.6
"""Pixels by which a grainy picture is blurred, for the grain that averaging leaves."""

_SAMPLES = 21
_GRAINY = 0.012  # the grain, as a share of the picture's brightness
_LEAST_CONTRAST, _MOST_CONTRAST = 14, 50  # grey levels, in a well-lit picture
_NOISE_MULTIPLE = 6  # of the median deviation, which is four standard deviations
_GRAIN_MULTIPLE = 3.5
_LEAST_PIXELS = 14
_MOST_BLOBS = 150
_MOST_SHADE = 10  # grey levels by which a wide part of the picture may drift
_SAME_TEXTURE = 0.88  # correlation
_SOFT_EDGE = 0.15  # the steepest steps across two pixels, as a share of the whole change
_GHOST_EDGES = 1.4
_MANY_DROPS, _DROP = 20, np.ones((6, 6), np.uint8)
_SPECK, _GAP = np.ones((2, 2), np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


class Background:
    """The median of some frames in one light. Recorded footage lets it look ahead."""

    def __init__(self, frames: Sequence[Frame]) -> None:
        pictured = [frame for frame in frames if frame.jpeg is not None] or list(frames)
        times = [frame.time for frame in pictured]
        spread = np.linspace(times[0], times[-1], _SAMPLES)
        self._samples = [pictured[i] for i in np.searchsorted(times, spread, "right") - 1]
        dimness = float(np.clip(np.percentile(frames[-1].grey[::4, ::4], 95) / 150, 0.35, 1))
        least, grain = _LEAST_CONTRAST * dimness, _grain(frames, 3)
        self.is_grainy = bool(grain > _GRAINY * (np.percentile(frames[-1].grey[::4, ::4], 75) + 8))
        self._blur = 3 if _GRAIN_MULTIPLE * grain < least else 5
        least = max(least, _GRAIN_MULTIPLE * _grain(frames, self._blur))
        greys = [_smooth(frame.grey, self._blur) for frame in self._samples]
        self.grey = _median(greys)
        self._chroma = _median([_smooth(frame.chroma, self._blur) for frame in self._samples])
        deviation = _median([cv2.absdiff(grey, self._lit_like(grey)) for grey in greys])
        restless = cv2.blur(deviation.astype(np.float32), (5, 5))  # as leaves and water are
        threshold = np.minimum(np.maximum(_NOISE_MULTIPLE * restless, least), _MOST_CONTRAST)
        self._threshold = np.ceil(threshold).astype(np.uint8)
        self._speck = _DROP if self._is_raining(greys) else _SPECK
        self._patches: list[tuple[Mask, Frame]] = []
        self._remove_ghosts(greys)

    def foreground(self, frame: Frame) -> tuple[Mask, Boxes]:
        """What differs from the background, and a box round each blob of it."""
        grey = _smooth(frame.grey, self._blur)
        mask = self._differing(grey, frame)
        if not mask.any():
            return mask, as_boxes([])
        _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, ltype=cv2.CV_16U)
        boxes, kept = [], np.zeros_like(mask)
        for label in np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:_MOST_BLOBS] + 1:
            x, y, width, height, area = stats[label]
            if area < _LEAST_PIXELS:
                break
            place = np.s_[y : y + height, x : x + width]
            if not _is_only_light(grey, self.grey, x, y, width, height):
                kept[place] |= labels[place] == label
                boxes.append((x, y, x + width, y + height))
        return kept, as_boxes(boxes)

    @property
    def has_picture(self) -> bool:
        """A light that lasts for one frame may have none."""
        return self._samples[0].jpeg is not None

    @cached_property
    def picture(self) -> Pixels | None:
        """At the size of the frames' pictures."""
        samples = self._samples[::2]
        if not self.has_picture:
            return None
        decoded = {id(frame.jpeg): frame for frame in samples}
        pictures = {key: frame.picture() for key, frame in decoded.items()}
        picture = _median([pictures[id(frame.jpeg)] for frame in samples])
        for mask, frame in self._patches:
            cv2.copyTo(frame.picture(), cv2.resize(mask, picture.shape[1::-1]), picture)
        return (
            np.asarray(cv2.GaussianBlur(picture, (0, 0), GRAIN_BLUR)) if self.is_grainy else picture
        )

    def as_frame(self) -> Frame:
        return Frame(0, self.grey, self._chroma, None)

    def _differing(self, grey: NDArray[np.uint8], frame: Frame) -> Mask:
        """Without specks, and with small gaps closed."""
        mask = self._contrasting(grey, frame)
        mirrored = ((len(self._speck) - 1) // 2,) * 2  # or an even kernel would shift the mask
        mask = cv2.dilate(cv2.erode(mask, self._speck, anchor=mirrored), self._speck)
        return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _GAP))

    def _contrasting(self, grey: NDArray[np.uint8], frame: Frame) -> Mask:
        tint = cv2.absdiff(_smooth(frame.chroma, self._blur), self._chroma)
        tint = cv2.add(tint[..., 0], tint[..., 1])
        tint = cv2.subtract(tint, float(np.median(tint[::6, ::6])))
        change = cv2.absdiff(grey, self._lit_like(grey))
        change = cv2.max(change, cv2.resize(tint, grey.shape[::-1]))
        return np.asarray(change > self._threshold).view(np.uint8)

    def _is_raining(self, greys: Sequence[NDArray[np.uint8]]) -> bool:
        """Whether most frames have many thin blobs, and few of any other kind."""
        wet = []
        for grey, frame in zip(greys[::4], self._samples[::4], strict=True):
            mask = self._contrasting(grey, frame)
            stats = cv2.connectedComponentsWithStats(cv2.erode(mask, _SPECK))[2]
            blobs = (stats[:, cv2.CC_STAT_AREA] >= _LEAST_PIXELS / 2).sum()
            wet.append(blobs > _MANY_DROPS + 3 * cv2.connectedComponents(cv2.erode(mask, _DROP))[0])
        return sum(wet) > len(wet) / 2

    def _lit_like(self, grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The background under that frame's exposure, and its gentle shade."""
        seen, known = grey[4::8, 4::8] + np.float32(8), self.grey[4::8, 4::8] + np.float32(8)
        gain = float(np.median(seen / known))
        shade = (np.clip(seen - gain * known, -_MOST_SHADE, _MOST_SHADE) + 128.5).astype(np.uint8)
        shade = cv2.resize(cv2.medianBlur(shade, 15), grey.shape[::-1])
        return np.asarray(cv2.addWeighted(self.grey, gain, shade, 1, 8 * gain - 8 - 128))

    def _remove_ghosts(self, greys: Sequence[NDArray[np.uint8]]) -> None:
        """What rests for over half the time gets into the median, and leaves a ghost when it goes.

        A ghost's outline is an edge in the background, and not in the frame.
        """
        for index, (frame, grey) in enumerate(zip(self._samples, greys, strict=True)):
            mask = self._differing(grey, frame)
            if not mask.any():
                continue
            count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
            rim = labels * cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, None)
            known, seen = (
                np.bincount(
                    rim.ravel(), cv2.morphologyEx(g, cv2.MORPH_GRADIENT, None).ravel(), count
                )
                for g in (self.grey, grey)
            )
            neighbour = greys[index + 1 if index + 1 < len(greys) else index - 1]
            stirring = cv2.absdiff(grey, neighbour) > self._threshold
            area = stats[:, cv2.CC_STAT_AREA]
            resting = np.bincount(labels[stirring], minlength=count) < 0.15 * area
            ghosts = (known > _GHOST_EDGES * seen) & resting & (area >= 3 * _LEAST_PIXELS)
            if ghosts[1:].any():
                patch = cv2.dilate(ghosts[labels].view(np.uint8) & mask, _GAP)
                cv2.copyTo(grey, patch, self.grey)
                cv2.copyTo(frame.chroma, np.ascontiguousarray(patch[::2, ::2]), self._chroma)
                self._patches.append((patch, frame))


def _is_only_light(
    grey: NDArray[np.uint8], empty: NDArray[np.uint8], x: int, y: int, width: int, height: int
) -> bool:
    """In a shadow or a headlight's beam, the ground keeps its texture, or nothing has an edge."""
    if min(width, height) < 8:
        return False
    place = np.s_[y : y + height, x : x + width]
    if min(width, height) >= 24:
        lit, unlit = (cv2.pyrDown(g[place]) + np.float32(8) for g in (grey, empty))
        gain = cv2.log(lit / unlit)
        steps = np.sort(cv2.morphologyEx(gain, cv2.MORPH_GRADIENT, _SPECK), axis=None)
        if steps[-len(steps) // 50] < _SOFT_EDGE * np.abs(gain).max():
            return True
    seen, known = (cv2.Laplacian(g[place], cv2.CV_32F, ksize=3).ravel() for g in (grey, empty))
    return bool(seen @ known > _SAME_TEXTURE * np.sqrt(float(seen @ seen) * float(known @ known)))


def _smooth(grey: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.GaussianBlur(grey, (side, side), side / 3.5))


def _grain(frames: Sequence[Frame], blur: int) -> float:
    """The standard deviation of the sensor's noise, after that much smoothing."""
    pairs = [(a, b) for a, b in itertools.pairwise(frames) if a.grey is not b.grey]
    medians = []
    for pair in pairs[:: len(pairs) // 5 + 1]:
        change = cv2.subtract(*(frame.grey for frame in pair), dtype=cv2.CV_32F)
        change = cv2.GaussianBlur(change, (blur, blur), blur / 3.5)[::4, ::4]
        medians.append(np.median(np.abs(change - np.median(change))))
    return float(np.median(medians or [0]))  # a difference's median is 0.95 of that deviation


def _median(pictures: Sequence[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """By a sorting network, which is many times faster than `np.median` on few large arrays."""
    rows = list(pictures)
    if any(row is not rows[0] for row in rows):
        for turn in range(len(rows)):
            for i in range(turn % 2, len(rows) - 1, 2):
                rows[i : i + 2] = np.minimum(*rows[i : i + 2]), np.maximum(*rows[i : i + 2])
    return rows[len(rows) // 2].copy()
