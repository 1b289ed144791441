"""A recording's sound tracks. Cameras keep each microphone on a track or channel of its own."""

from dataclasses import dataclass
from pathlib import Path

from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from vidwhen.core.errors import warn

_SPOKEN_OVER = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions


@dataclass(frozen=True)
class SoundTrack:
    """One sound stream of a file."""

    index: int
    """Among the file's streams."""
    channels: tuple[str, ...]
    """FFmpeg's names for them, such as FL and LFE. Many files give none."""
    sample_rate: int
    language: str
    codec: str
    apart: bool
    """A commentary, or one programme's in a broadcast of several."""
    default: bool


def sound_streams(container: InputContainer) -> list[AudioStream]:
    """Those that can be decoded. A broadcast may also announce a track that it never sends."""
    return [
        s
        for s in container.streams.audio
        if s.codec_context is not None and s.codec_context.channels
    ]


def sound_tracks(container: InputContainer, picture: int = -1) -> tuple[SoundTrack, ...]:
    """`picture` is the index of the video stream that is used."""
    streams = sound_streams(container)
    # A broadcast lists each programme's sound after its picture.
    programmes = container.format.name == "mpegts" and len(container.streams.video) > 1
    own = next((stream.index for stream in streams if stream.index > picture), None)
    return tuple(
        SoundTrack(
            index=stream.index,
            channels=tuple(channel.name for channel in stream.codec_context.layout.channels),
            sample_rate=stream.codec_context.sample_rate,
            language=(stream.language or "").replace("und", ""),
            codec=stream.codec_context.name,
            apart=programmes or bool(stream.disposition & _SPOKEN_OVER),
            default=stream.index == own
            if programmes
            else bool(stream.disposition & Disposition.default),
        )
        for stream in streams
    )


def heard_together(tracks: tuple[SoundTrack, ...]) -> list[list[SoundTrack]]:
    """The default track's group is first.

    A device records all its microphones in one codec. A track in another codec or language is the
    same programme again, to be heard instead.
    """
    groups: dict[object, list[SoundTrack]] = {}
    ranked = sorted(tracks, key=lambda track: (track.apart, not track.default))
    for track in ranked:
        key = track.index if track.apart else (track.language or ranked[0].language, track.codec)
        groups.setdefault(key, []).append(track)
    return list(groups.values())


def warn_of_undecodable_sound(path: Path, container: InputContainer) -> None:
    for number, stream in enumerate(container.streams.audio, 1):
        if stream.codec_context is None:
            warn(f"{path}: sound track {number} has an unsupported codec, and was left out.")
