"""Making videos whose every frame is known."""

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
