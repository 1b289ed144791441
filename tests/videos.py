"""Making videos whose every frame is known."""

from contextlib import ExitStack
from fractions import Fraction

import av
import numpy as np

RED, GREEN, BLUE = (220, 20, 20), (20, 190, 40), (20, 40, 220)
GREY, BLACK, YELLOW = (128, 128, 128), (0, 0, 0), (235, 225, 20)


def card(colour, size=(64, 48)):
    return np.full((size[1], size[0], 3), colour, np.uint8)


def write_frames(path, frames, rate=10, codec="libx264", options=None, container=None, setup=None):
    """`frames` yields (seconds, RGB picture). Times are rounded to ticks of 1 / `rate`."""
    with av.open(str(path), "w", options=container or {}) as file:
        stream = None
        for seconds, picture in frames:
            if stream is None:
                quick = {"preset": "veryfast"} if codec == "libx264" else {}
                stream = file.add_stream(codec, rate, quick | (options or {}))
                stream.height, stream.width = picture.shape[:2]
                stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
                if setup:
                    setup(stream)
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = round(seconds * rate), 1 / Fraction(rate)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def write_video(path, seconds, picture_at, rate=10, **settings):
    times = (number / rate for number in range(max(1, round(seconds * rate))))
    return write_frames(path, ((t, picture_at(t)) for t in times), rate, **settings)


def write_cards(path, seconds, events, background=GREY, **settings):
    """`events` holds (start, end, colour)."""

    def picture_at(time):
        return card(next((c for start, end, c in events if start <= time < end), background))

    return write_video(path, seconds, picture_at, **settings)


def repeat(source, path, times):
    """The source's packets over and over, which is far quicker than encoding as much."""
    with av.open(str(path), "w") as file:
        stream, shift = None, 0
        for _ in range(times):
            with av.open(str(source)) as original:
                video = original.streams.video[0]
                stream = stream or file.add_stream_from_template(video)
                length = video.duration
                for packet in original.demux(video):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        file.mux(packet)
            shift += length
    return path


def add_tracks(source, path, sound=None, subtitles=None, tags=None, rate=16_000):
    """Any of: a video's packets, mono samples, and the packets of a subtitle file."""
    with ExitStack() as stack:
        file = stack.enter_context(av.open(str(path), "w"))
        file.metadata.update(tags or {})
        inputs = [stack.enter_context(av.open(str(own))) for own in (source, subtitles) if own]
        copies = [file.add_stream_from_template(own.streams[0]) for own in inputs]
        if sound is not None:
            codec = "pcm_s16le" if path.suffix in (".wav", ".mkv", ".mov") else "aac"
            stream = file.add_stream(codec, rate, layout="mono")
            frame = av.AudioFrame.from_ndarray(np.float32(sound)[None], "fltp", "mono")
            frame.sample_rate, frame.pts = rate, 0
        packets = [] if sound is None else [*stream.encode(frame), *stream.encode(None)]
        for own, copy in zip(inputs, copies, strict=True):
            for packet in own.demux():
                if packet.size:
                    packet.stream = copy
                    packets.append(packet)
        file.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path


def tone(seconds, start, end, rate=16_000):
    times = np.arange(round(seconds * rate)) / rate
    return 0.5 * np.sin(2 * np.pi * 440 * times) * ((start <= times) & (times < end))


def read_frames(path):
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
