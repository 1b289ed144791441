"""What an editor needs to know of a file: its exact rate, timecode, picture and sound."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Literal

from av.video.stream import VideoStream

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.video import VideoInfo
from vidwhen.media.container import moving_pictures, open_media, open_video
from vidwhen.media.decode import Decoder
from vidwhen.media.device import DeviceXml, lowered_tags
from vidwhen.media.filters import is_lower_field_first
from vidwhen.media.picture import DisplayTransform
from vidwhen.media.probe import probe_recording
from vidwhen.media.start import Start, read_start
from vidwhen.media.timecode import can_drop
from vidwhen.media.tracks import SoundTrack, sound_tracks

_SOUND_RATE = Fraction(25)  # sound has no frames, and a timeline needs some
_NTSC_BASES = (24, 30, 48, 60, 120, 240)
_MOST_FRAMES_A_SECOND = 240
_SAME_RATE = 1e-5
_ROUNDING_SECONDS = 2e-3  # of a container's timestamps

Field = Literal["upper", "lower"]
_FIRST_FIELDS: dict[int, Field] = {2: "upper", 3: "lower", 4: "upper", 5: "lower"}  # AVFieldOrder


@dataclass(frozen=True)
class Raster:
    """The stored pixels, upright."""

    width: int
    height: int
    pixel_aspect: Fraction = Fraction(1)
    first_field: Field | None = None


@dataclass(frozen=True)
class MediaSource:
    """A file as an editor sees it."""

    path: Path
    info: VideoInfo
    rate: Fraction
    """A whole number, or an NTSC rate."""
    start: Start | None
    reel: str
    raster: Raster | None
    tracks: tuple[SoundTrack, ...]

    @property
    def frames(self) -> int:
        """Whole ones only: editors refuse a cut that reaches past a file's end."""
        return max(int((self.info.duration + _ROUNDING_SECONDS) * self.rate), 1)

    @property
    def start_seconds(self) -> Fraction:
        return self.start.seconds if self.start else Fraction(0)

    @property
    def first_frame(self) -> int:
        """The start timecode."""
        return round(self.start_seconds * self.rate)

    @property
    def drop_frame(self) -> bool:
        return self.start is not None and self.start.drop_frame and can_drop(self.rate)

    @property
    def channels(self) -> int:
        return sum(len(track.channels) for track in self.tracks)


def read_source(path: Path) -> MediaSource:
    info, rate, raster, picture = probe_recording(path), None, None, -1
    if info.has_picture:
        with open_video(path) as (container, stream):
            rate = _timeline_rate(path, float(stream.guessed_rate or 0), info.frame_rate)
            raster, picture = _raster(Decoder(container, stream), stream), stream.index
    with open_media(path) as container:
        rate = rate or _recorder_rate(DeviceXml(path, container))
        reel, tracks = (
            lowered_tags(container).get("reel_name", ""),
            sound_tracks(container, picture),
        )
        return MediaSource(
            path, info, rate, read_start(path, container, rate), reel, raster, tracks
        )


def read_undecodable(path: Path, proxy: MediaSource) -> MediaSource | None:
    """Camera RAW in a QuickTime or MXF file has a header that says its rate and timecode."""
    with suppress(VidwhenError), open_media(path) as container:
        for stream in moving_pictures(container):
            if stream.average_rate:
                rate = snap_rate(float(stream.average_rate))
                tracks = sound_tracks(container)
                start = read_start(path, container, rate)
                return replace(proxy, path=path, rate=rate, start=start, tracks=tracks)
    return None


def snap_rate(rate: float) -> Fraction:
    options = [Fraction(max(round(rate), 1)), *(Fraction(1000 * b, 1001) for b in _NTSC_BASES)]
    return min(options, key=lambda option: abs(option - rate))


def _timeline_rate(path: Path, guessed: float, average: float) -> Fraction:
    # A variable rate's average lies below the rate that was set, which FFmpeg guesses. But it
    # guesses the field rate of interlaced video.
    usable = 0 < guessed <= _MOST_FRAMES_A_SECOND and abs(guessed / average - 2) > 0.01
    rate = snap_rate(guessed if usable else min(average, _MOST_FRAMES_A_SECOND))
    if abs(average / rate - 1) > _SAME_RATE:
        warn(
            f"{path}: averages {average:.6g} frames a second, and is counted at {float(rate):.5g}. "
            "Its times are snapped to that rate's frames."
        )
    return rate


def _recorder_rate(xml: DeviceXml) -> Fraction:
    """A sound recorder notes the rate of the camera that it was locked to."""
    frames, _, seconds = xml["TIMECODE_RATE"].partition("/")
    with suppress(ValueError, ZeroDivisionError):
        if 1 <= (rate := float(frames) / float(seconds or 1)) <= _MOST_FRAMES_A_SECOND:
            return snap_rate(rate)
    return _SOUND_RATE


def _raster(decoder: Decoder, stream: VideoStream) -> Raster:
    order = stream.codec_context.field_order
    shown = next(decoder.frames())
    frame, aspect = shown.frame, Fraction(shown.pixel_aspect).limit_denominator(1000)
    if DisplayTransform.of(frame).transposed:
        return Raster(frame.height, frame.width, 1 / aspect)
    if not frame.interlaced_frame:  # only the container may know
        return Raster(frame.width, frame.height, aspect, _FIRST_FIELDS.get(order))
    lower = is_lower_field_first(frame)
    return Raster(frame.width, frame.height, aspect, "lower" if lower else "upper")
