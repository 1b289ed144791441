"""Subtitle tracks inside a media file."""

import html
import itertools
from contextlib import suppress
from pathlib import Path

import av
from av.subtitles.subtitle import AssSubtitle

from vidwhen.core.errors import warn
from vidwhen.media.container import open_media
from vidwhen.speech.cues import MAX_CUES, Cue
from vidwhen.speech.subtitles import ass_words, tidy_cue

_FIELDS_BEFORE_TEXT = 8  # FFmpeg decodes every text format to an ASS event
_UNTIMED_SECONDS = 3.0


def embedded_subtitles(path: Path, origin: float) -> list[Cue]:
    cues: set[Cue] = set()
    with open_media(path) as container:
        every = [stream for stream in container.streams.subtitles if stream.codec_context]
        streams = [stream for stream in every if stream.codec_context.codec.text_sub]
        if every and not streams:
            warn(f"{path}: its subtitles are pictures, which are not read. Put an SRT beside it.")
        with suppress(av.FFmpegError, IndexError):  # damage is reported when pictures are read
            for packet in itertools.islice(container.demux(streams) if streams else (), MAX_CUES):
                if not packet.size or packet.pts is None:
                    continue
                start = float(packet.pts * packet.time_base) - origin
                end = start + (float((packet.duration or 0) * packet.time_base) or _UNTIMED_SECONDS)
                with suppress(av.FFmpegError):
                    texts = [
                        event.ass.decode(errors="replace").split(",", _FIELDS_BEFORE_TEXT)[-1]
                        for event in packet.decode()
                        if isinstance(event, AssSubtitle)
                    ]
                    if cue := tidy_cue(start, end, html.unescape(" ".join(map(ass_words, texts)))):
                        cues.add(cue)
    return sorted(cues)
