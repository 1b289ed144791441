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
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
                stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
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
            stream.codec_context.bit_rate = (
                2 * rate
            )  # FFmpeg 9's AAC never ends if asked for more than can fit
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


def numbered_frame(number, size=(64, 48)):
    """It shows its number in binary."""
    bits = np.uint8(255 * ((number >> np.arange(8)) & 1))
    return np.tile(np.repeat(bits, size[0] // 8)[None, :, None], (size[1], 1, 3))


def frame_number(picture):
    step = picture.shape[1] // 8
    return int((picture[len(picture) // 2, step // 2 :: step, 0][:8] > 128) @ (1 << np.arange(8)))


def write_recording(
    path,
    frames=range(100),
    sounds=(),
    *,
    rate=25,
    codec="libx264",
    sound_codec="pcm_s16le",
    picture=numbered_frame,
    lenses=1,
    form=None,
    options=None,
    container=None,
    tags=None,
    setup=None,
):
    """Numbered frames, and a track at 48 kHz for each of `sounds`, which are [channels, samples].

    `setup` is given the open file, once it has its streams.
    """
    with av.open(str(path), "w", form, container_options=container or {}) as file:
        file.metadata.update(tags or {})
        quick = {"preset": "veryfast", "g": "20", "sc_threshold": "0"} if codec == "libx264" else {}
        videos = [file.add_stream(codec, rate, quick | (options or {})) for _ in range(lenses)]
        for video in videos:
            video.codec_context.height, video.codec_context.width = picture(0).shape[:2]
        layouts = [{1: "mono", 2: "stereo"}.get(len(own), f"{len(own)} channels") for own in sounds]
        tracks = [file.add_stream(sound_codec, 48_000, layout=layout) for layout in layouts]
        for track in tracks if sound_codec == "aac" else ():
            track.codec_context.bit_rate = 96_000
        if setup:
            setup(file)
        file.start_encoding()
        packets = []
        for video in videos:
            for place, number in enumerate(frames):
                frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
                frame.pts, frame.time_base = place, 1 / Fraction(rate)
                packets += video.encode(frame)
        for track, layout, sound in zip(tracks, layouts, sounds, strict=True):
            for first in range(0, len(sound[0]), 1920):
                samples = np.float32([own[first : first + 1920] for own in sound]).T.reshape(1, -1)
                block = av.AudioFrame.from_ndarray(samples, "flt", layout)
                block.sample_rate, block.pts = 48_000, first
                packets += track.encode(block)
        packets += [
            packet
            for stream in file.streams
            if stream.codec_context
            for packet in stream.encode(None)
        ]
        file.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path


def beep(seconds, start, end):
    return tone(seconds, start, end, 48_000)


def join_files(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def as_sony(path, ltc=None, created=""):
    """A QuickTime file at 10:00:00:12 is given Sony's kind of track for that, and Sony's XML."""
    data = bytearray(path.read_bytes())
    with av.open(str(path)) as file:
        place = file.streams.data[0].index_entries[0].pos
    size = data.rindex(b"stsz") + 8
    data[size : size + 4] = (18).to_bytes(4)
    entry = data.index(b"tmcd", data.rindex(b"stsd"))
    data[entry : entry + 4] = b"rtmd"
    data = data.replace(b"tref", b"free")
    offset = data.rindex(b"stco") + 12
    assert int.from_bytes(data[offset : offset + 4]) == place
    data[offset : offset + 4] = (len(data) + 8).to_bytes(4)
    table = f'<LtcChangeTable><LtcChange frameCount="0" value="{ltc}"/>' if ltc else ""
    notes = f'<NonRealTimeMeta>{table}<CreationDate value="{created}"/>'
    box = bytes([*[0] * 13, 10, 0, 0, 0, 12]) + notes.encode()
    path.write_bytes(data + (len(box) + 8).to_bytes(4) + b"free" + box)
    return path
