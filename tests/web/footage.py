"""Videos with a number burnt into each frame, timed in the ways that put a player out."""

from fractions import Fraction

import av
import numpy as np

from tests.videos import numbered_frame

FRAMES = 120
_SOUND_RATE = 48_000


def steady(rate, late=0):
    return [late + number / Fraction(rate) for number in range(FRAMES)]


def variable(rate):
    """As a phone in dim light: frames wander from their slots, and some slots are empty."""
    gaps = np.random.default_rng(0).choice([0.5, 0.8, 1, 1, 1, 1.2, 1.5, 2, 3], FRAMES - 1)
    return [0, *np.cumsum(gaps) / rate]


def write_numbered(path, times, rate, tick, codec="libx264", sound=None):
    with av.open(str(path), "w") as file:
        options = {"libx264": {"preset": "veryfast"}, "libvpx": {"deadline": "realtime"}}
        video = file.add_stream(codec, rate, {"g": "20"} | options.get(codec, {}))
        video.width, video.height, video.codec_context.time_base = 64, 48, Fraction(tick)
        audio = sound and file.add_stream(sound, _SOUND_RATE, layout="mono")
        file.start_encoding()
        packets = []
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number), "rgb24")
            frame.pts, frame.time_base = round(time / Fraction(tick)), Fraction(tick)
            packets += video.encode(frame)
        packets += video.encode(None)
        for packet in packets:
            packet.duration = round(1 / Fraction(rate) / packet.time_base)
        if audio:
            silence = np.zeros((1, int(times[-1] * _SOUND_RATE)), np.float32)
            block = av.AudioFrame.from_ndarray(silence, "flt", "mono")
            block.sample_rate, block.pts = _SOUND_RATE, 0
            packets += [*audio.encode(block), *audio.encode(None)]
        file.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


NTSC = Fraction(30_000, 1001)
KINDS = {
    "steady.mp4": (steady(NTSC), NTSC, "1/30000", "libx264", "aac"),
    "late.mp4": (steady(30, 0.023), 30, "1/1000", "libx264", "aac"),
    "late-and-silent.mp4": (steady(50, 0.021), 50, "1/1000"),
    "opus.webm": (steady(60, 0.014), 60, "1/1000", "libvpx", "libopus"),
    "variable.mp4": (variable(30), 30, "1/600", "libx264", "aac"),
    "variable.webm": (variable(30), 30, "1/1000", "libvpx"),
    "converted.avi": (steady(25), 25, "1/25", "mpeg4"),
}
