"""Subtitle tracks inside a media file."""

import itertools
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.stream import Stream
from av.subtitles.subtitle import AssSubtitle

from vidwhen.core.errors import warn
from vidwhen.media.container import open_media
from vidwhen.speech.captions import Caption, spoken_cues
from vidwhen.speech.cues import MAX_CUES, Cue
from vidwhen.speech.markup import ass_captions, html_captions

_NAME_FIELD, _TEXT_FIELD = 3, 8  # FFmpeg decodes every text format to an ASS event
_PLAIN_CODECS = {"srt", "subrip", "webvtt"}  # a packet is the text, so it is read as a file's is


def embedded_subtitles(path: Path, origin: float) -> list[Cue]:
    """Track by track."""
    with open_media(path) as container:
        every = [stream for stream in container.streams.subtitles if stream.codec_context]
        streams = [stream for stream in every if stream.codec_context.codec.text_sub]
        names = {stream.index: _name(number, stream) for number, stream in enumerate(every, 1)}
        if pictures := [names[stream.index] for stream in every if stream not in streams]:
            warn(
                f"{path}: the subtitles of {', '.join(pictures)} are pictures, which are not read. "
                "Put an SRT beside it."
            )
        tracks: dict[int, list[Caption | None]] = {stream.index: [] for stream in streams}
        codecs = {stream.index: stream.codec_context.name for stream in streams}
        with suppress(av.FFmpegError, IndexError):  # damage is reported when pictures are read
            demuxed = container.demux(tuple(streams)) if streams else ()
            packets = (packet for packet in demuxed if packet.size)
            for packet in itertools.islice(packets, MAX_CUES):
                tracks[packet.stream_index] += _captions(
                    packet, codecs[packet.stream_index], origin
                )
            if next(packets, None) is not None:
                warn(f"{path}: has over {MAX_CUES:,} subtitles. The rest were left out.")
    return [
        cue
        for index, captions in tracks.items()
        for cue in spoken_cues(f"{path}, subtitle {names[index]}", names[index], captions)
    ]


def _name(number: int, stream: Stream) -> str:
    """Such as "track 2 (eng, Commentary)"."""
    tags = ", ".join(filter(None, [stream.language, stream.metadata.get("title", "")[:80]]))
    return f"track {number} ({tags})" if tags not in ("", "und") else f"track {number}"


def _captions(packet: "av.Packet[Any]", codec: str, origin: float) -> list[Caption | None]:
    if packet.pts is None or packet.time_base is None:
        return [None]
    start = float(packet.pts * packet.time_base) - origin
    end = start + float((packet.duration or 0) * packet.time_base)
    try:
        if codec in _PLAIN_CODECS:
            return [*html_captions(start, end, bytes(packet).decode().rstrip("\0"), origin)]
        events = (event.ass for event in packet.decode() if isinstance(event, AssSubtitle))
        return [
            caption
            for fields in (event.decode().split(",", _TEXT_FIELD) for event in events)
            for caption in ass_captions(start, end, fields[_TEXT_FIELD], fields[_NAME_FIELD])
        ]
    except (av.FFmpegError, UnicodeDecodeError, IndexError):
        return [None]
