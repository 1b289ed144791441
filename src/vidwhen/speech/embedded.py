"""Subtitle tracks inside a media file."""

import itertools
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.subtitles.subtitle import AssSubtitle

from vidwhen.core.errors import warn
from vidwhen.media.container import open_media
from vidwhen.speech.cues import MAX_CUES, Cue
from vidwhen.speech.markup import ass_lines, html_lines
from vidwhen.speech.tracks import Subtitle, spoken_cues

_FIELDS_BEFORE_TEXT = 8  # FFmpeg decodes every text format to an ASS event
_PLAIN_CODECS = {"srt", "subrip", "webvtt"}  # a packet is the text, so it is read as a file's is


def embedded_subtitles(path: Path, origin: float) -> list[Cue]:
    return sorted({cue for _, cues in embedded_tracks(path, origin) for cue in cues})


def embedded_tracks(path: Path, origin: float) -> list[tuple[str, list[Cue]]]:
    """Each track's language tag, which may be empty, and its cues."""
    with open_media(path) as container:
        every = [stream for stream in container.streams.subtitles if stream.codec_context]
        streams = [stream for stream in every if stream.codec_context.codec.text_sub]
        if every and not streams:
            warn(f"{path}: its subtitles are pictures, which are not read. Put an SRT beside it.")
        tracks: dict[int, list[Subtitle | None]] = {stream.index: [] for stream in streams}
        codecs = {stream.index: stream.codec_context.name for stream in streams}
        tags = {stream.index: stream.language or "" for stream in streams}
        with suppress(av.FFmpegError, IndexError):  # damage is reported when pictures are read
            packets = (
                own for own in (container.demux(tuple(streams)) if streams else ()) if own.size
            )
            for packet in itertools.islice(packets, MAX_CUES):
                codec = codecs[packet.stream_index]
                tracks[packet.stream_index].append(_subtitle(packet, codec, origin))
            if next(packets, None) is not None:
                warn(f"{path}: has over {MAX_CUES:,} subtitles. The rest were left out.")
    return [
        (tags[index], spoken_cues(f"{path}, subtitle track {number}", subtitles))
        for number, (index, subtitles) in enumerate(tracks.items(), 1)
    ]


def _subtitle(packet: "av.Packet[Any]", codec: str, origin: float) -> Subtitle | None:
    if packet.pts is None or packet.time_base is None:
        return None
    try:
        if codec in _PLAIN_CODECS:
            lines = html_lines(bytes(packet).decode().rstrip("\0"))
        else:
            events = (event.ass for event in packet.decode() if isinstance(event, AssSubtitle))
            texts = (event.decode().split(",", _FIELDS_BEFORE_TEXT)[-1] for event in events)
            lines = [line for text in texts for line in ass_lines(text)]
    except (av.FFmpegError, UnicodeDecodeError):
        return None
    start = float(packet.pts * packet.time_base) - origin
    return Subtitle(start, start + float((packet.duration or 0) * packet.time_base), lines)
