"""Decoded frames as the RGB pictures that a player would show."""

from dataclasses import dataclass

import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

_PQ, _HLG = 16, 18  # transfer characteristics, ITU-T H.273
_UNSPECIFIED = 2  # matrix coefficients, ITU-T H.273
_HD_LINES = 720
_BT2020_TO_BT709 = np.array(  # ITU-R BT.2407
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_WHITE_NITS = 203  # HDR reference white, ITU-R BT.2408
_KNEE = 0.6


def is_untagged_hd(frame: VideoFrame) -> bool:
    """Players take such a frame's colours as BT.709, where FFmpeg would take BT.601."""
    # Motion JPEG is BT.601 at any size, and its decoder says so.
    untagged = frame.colorspace == _UNSPECIFIED and not frame.format.is_rgb
    return untagged and min(frame.width, frame.height) >= _HD_LINES


class Scaler:
    """Resizes frames to one size and format, reusing FFmpeg's tables between them."""

    def __init__(self, width: int, height: int, form: str = "rgb24", how: str = "BICUBIC") -> None:
        self._reformatter = VideoReformatter()
        self._width, self._height, self._form, self._how = width, height, form, how

    def __call__(self, frame: VideoFrame) -> Pixels:
        scaled = self._reformatter.reformat(
            frame,
            self._width,
            self._height,
            self._form,
            src_colorspace=Colorspace.ITU709 if is_untagged_hd(frame) else None,
            interpolation=self._how,
            threads=1,
        )
        return np.array(scaled.to_ndarray(), np.uint8)

    def shrink(self, pixels: Pixels) -> Pixels:
        return self(VideoFrame.from_numpy_buffer(pixels, "rgb24"))


@dataclass(frozen=True)
class DisplayTransform:
    """What a player does to stored pixels: turning, mirroring and HDR tone mapping."""

    transposed: bool
    mirrored: bool
    flipped: bool
    transfer: int | None

    @classmethod
    def of(cls, frame: VideoFrame) -> "DisplayTransform":
        # FFmpeg shows stored pixel (x, y) at (a*x + c*y, b*x + d*y). PyAV's `rotation` would
        # lose the mirroring that front cameras record.
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(matrix, "i4")[:5]
        transposed = bool(abs(b) > abs(a))
        across, down = (c, b) if transposed else (a, d)
        transfer = frame.color_trc if frame.color_trc in (_PQ, _HLG) else None
        return cls(transposed, bool(across < 0), bool(down < 0), transfer)

    def show(self, pixels: Pixels) -> Pixels:
        if self.transposed:
            pixels = pixels.swapaxes(0, 1)
        pixels = pixels[:: -1 if self.flipped else 1, :: -1 if self.mirrored else 1]
        if self.transfer is not None:
            pixels = _tone_map(pixels, self.transfer)
        return np.ascontiguousarray(pixels)


def _tone_map(pixels: Pixels, transfer: int) -> Pixels:
    """HDR to ordinary range. Untreated, it looks washed out. The curves are ITU-R BT.2100's."""
    signal = np.linspace(0, 1, 256)
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    light = np.maximum((nits / _WHITE_NITS).astype(np.float32)[pixels] @ _BT2020_TO_BT709.T, 0)
    # Highlights roll off by their brightest channel, which keeps their hue.
    peak = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
    light *= (_KNEE + (1 - _KNEE) * np.tanh((peak - _KNEE) / (1 - _KNEE))) / peak
    return np.asarray(np.rint(255 * light ** (1 / 2.2)), np.uint8)
