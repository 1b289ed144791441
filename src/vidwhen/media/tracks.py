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
    index: int
    """Among the file's streams."""
    channels: tuple[str, ...]
    """FFmpeg's names for them, such as FL and LFE. Many files give none."""
    sample_rate: int
    language: str
    commentary: bool
    default: bool


def sound_streams(container: InputContainer) -> list[AudioStream]:
    """Those that can be decoded. A broadcast may also announce a track that it never sends."""
    return [
        s
        for s in container.streams.audio
        if s.codec_context is not None and s.codec_context.channels
    ]


def sound_tracks(container: InputContainer) -> tuple[SoundTrack, ...]:
    return tuple(
        SoundTrack(
            index=stream.index,
            channels=tuple(channel.name for channel in stream.codec_context.layout.channels),
            sample_rate=stream.codec_context.sample_rate,
            language=(stream.language or "").replace("und", ""),
            commentary=bool(stream.disposition & _SPOKEN_OVER),
            default=bool(stream.disposition & Disposition.default),
        )
        for stream in sound_streams(container)
    )


def heard_together(tracks: tuple[SoundTrack, ...]) -> list[list[SoundTrack]]:
    """The default track's group is first. Another language or a commentary is heard instead."""
    groups: dict[object, list[SoundTrack]] = {}
    ranked = sorted(tracks, key=lambda track: (track.commentary, not track.default))
    for track in ranked:
        key = track.index if track.commentary else track.language or ranked[0].language
        groups.setdefault(key, []).append(track)
    return list(groups.values())


def warn_of_undecodable_sound(path: Path, container: InputContainer) -> None:
    for number, stream in enumerate(container.streams.audio, 1):
        if stream.codec_context is None:
            warn(f"{path}: sound track {number} has an unsupported codec, and was left out.")
