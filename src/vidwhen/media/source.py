"""What an editor needs to know of a file: its exact rate, its timecode and its sound."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from vidwhen.core.errors import warn
from vidwhen.core.video import VideoInfo
from vidwhen.media.container import open_media, open_video
from vidwhen.media.probe import probe_recording
from vidwhen.media.sound import main_sound
from vidwhen.media.timecode import parse_timecode

_SOUND_RATE = Fraction(25)  # sound has no frames, and a timeline needs some
_NTSC_BASES = (24, 30, 48, 60, 120, 240)
_MOST_FRAMES_A_SECOND = 240
_SAME_RATE = 1e-5


@dataclass(frozen=True)
class MediaSource:
    path: Path
    info: VideoInfo
    rate: Fraction
    """A whole number, or an NTSC rate."""
    first_frame: int
    """The start timecode."""
    drop_frame: bool
    channels: int
    sample_rate: int

    @property
    def frames(self) -> int:
        return max(round(self.info.duration * self.rate), 1)


def read_source(path: Path) -> MediaSource:
    info, rate = probe_recording(path), _SOUND_RATE
    if info.has_picture:
        with open_video(path) as (_, stream):
            rate = _timeline_rate(path, stream.guessed_rate, info.frame_rate)
    with open_media(path) as container:
        tags = [container.metadata, *(stream.metadata for stream in container.streams)]
        written = (text for own in tags for name, text in own.items() if name.lower() == "timecode")
        start = parse_timecode(next(written, ""), rate) or (0, False)
        sound = main_sound(container)
        channels, sample_rate = (sound.channels, sound.sample_rate) if sound else (0, 0)
    return MediaSource(path, info, rate, *start, channels, sample_rate)


def snap_rate(rate: float) -> Fraction:
    options = [Fraction(max(round(rate), 1)), *(Fraction(1000 * b, 1001) for b in _NTSC_BASES)]
    return min(options, key=lambda option: abs(option - rate))


def _timeline_rate(path: Path, guessed: Fraction | None, average: float) -> Fraction:
    # A variable rate's average lies below the rate that was set, which FFmpeg guesses. But it
    # guesses the field rate of interlaced video.
    usable = guessed and guessed <= _MOST_FRAMES_A_SECOND and abs(guessed / average - 2) > 0.01
    own = float(guessed) if guessed and usable else min(average, _MOST_FRAMES_A_SECOND)
    rate = snap_rate(own)
    if abs(average / rate - 1) > _SAME_RATE:
        warn(
            f"{path}: averages {average:.6g} frames a second, and is counted at {float(rate):.5g}. "
            "Its times are snapped to that rate's frames."
        )
    return rate
