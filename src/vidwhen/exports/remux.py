"""A clip whose packets are copied, with no loss. It begins at the key frame before the moment."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import BinaryIO

import av
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.exports.carry import (
    QUICKTIME_FORMS,
    AsPcm,
    add_copy,
    can_hold,
    describe_picture,
    lasting_tags,
)
from vidwhen.exports.edit import Cut
from vidwhen.exports.location import location_tags, without_location
from vidwhen.exports.output import form_of, open_output, provenance
from vidwhen.exports.packets import (
    SLACK_SECONDS,
    Run,
    is_well_past,
    needs_decoding,
    numbered_packets,
    plan_runs,
)
from vidwhen.media.clock import Packet, is_indexed, packet_time, seconds, shift_packet
from vidwhen.media.container import (
    is_quicktime,
    main_stream,
    moving_pictures,
    open_media,
    open_video,
)
from vidwhen.media.start import is_timecode_track
from vidwhen.media.stills import frame_at
from vidwhen.media.tracks import sound_streams

_KEPT_ENDINGS = (".mp4", ".mov", ".webm", ".avi", ".3gp", ".gif", ".m4a", ".mp3", ".wav")
_MP4_PCM_TAGS = ("ipcm", "fpcm")
_EARLY_SECONDS = 30  # a seek follows one stream, and another's key frame may lie further back
_WARM_UP_SECONDS = 0.1  # a sound's decoder needs the packets before


@dataclass(frozen=True)
class Copied:
    """What went into a copied clip, for checking it afterwards."""

    lead_in: float
    """Seconds that a player shows before the moment."""
    sound_tracks: int
    """Those that have sound during the moment."""


def copy_ending(cut: Cut) -> str:
    """The source's own where it is a common one. Matroska holds almost any codec."""
    with open_media(cut.source.path) as container:
        videos = _videos(cut, container)
        endings = [*_source_endings(cut, container, videos), ".mkv", ".mov", ".flv"]
        usable = (e for e in endings if all(can_hold(form_of(e), v, False) for v in videos[:1]))
        return next(usable, ".mkv")


def _source_endings(cut: Cut, container: InputContainer, videos: list[VideoStream]) -> list[str]:
    ending = cut.source.path.suffix.lower()
    if videos and needs_decoding(container, videos[0]):
        return []  # it gets true times, which AVI could not store
    if not is_quicktime(container) or ending in (".mov", ".3gp", ".m4a"):
        return [ending] * (ending in _KEPT_ENDINGS)
    codecs = [stream.codec_context for stream in sound_streams(container)]
    # Sony puts QuickTime's PCM in an MP4, where FFmpeg would write a kind that few read.
    if any(c.name.startswith("pcm") and c.codec_tag not in _MP4_PCM_TAGS for c in codecs):
        return [".mov"]
    return [".mp4", ".mov"]


def copy_packets(cut: Cut, file: BinaryIO, form: str, keep_location: bool = False) -> Copied:
    source, origin = cut.source, cut.source.info.origin
    start, end = cut.start + origin, cut.end + origin
    entry, runs = _plan(cut)
    keys = [run.key for run in runs.values() if run.key is not None]
    # MP4 and MOV hide what lies before time 0, so that they start on the moment itself.
    hides = form in QUICKTIME_FORMS
    begins = min(keys, default=start)
    zero = start if hides else begins
    lead_in = 0 if hides or not keys else start - keys[0]

    with open_media(source.path) as container:
        streams = _streams_to_copy(cut, container, form, runs)
        if not keep_location:
            streams = without_location(source.path, streams)
        if not keys and not hides:
            zero = begins = _first_sound(cut, start, entry)
            lead_in = start - zero
        tags, options = _tags(cut, container, form, cut.start - lead_in, keep_location)
        with open_output(file, form, options) as output:
            output.metadata.update(tags)
            writer = _Writer(output, runs, zero, end, container.format.name == form == "avi")
            for stream in streams:
                writer.add(stream, form, is_quicktime(container) and hides)
            if keys:
                shown = frame_at(source.path, origin, cut.start + SLACK_SECONDS)
                resized = not is_quicktime(container) or bool(next(iter(runs.values())).header)
                describe_picture(output.streams.video[0], shown, resized)
            warm_up = _WARM_UP_SECONDS * hides
            for number, packet in numbered_packets(container, streams, entry):
                if packet.stream_index in runs:
                    writer.picture(number, packet)
                else:
                    writer.other(packet, min(begins, zero - warm_up))
                if writer.has_all_pictures and is_well_past(packet, end):
                    break
    return Copied(lead_in, len(writer.sounding))


def _videos(cut: Cut, container: InputContainer) -> list[VideoStream]:
    """The one that was searched is first."""
    if not cut.source.info.has_picture:
        return []
    main = main_stream(cut.source.path, container)
    others = [s for s in moving_pictures(container) if s.codec_context and s.index != main.index]
    return [main, *others]


def _plan(cut: Cut) -> tuple[float | None, dict[int, Run]]:
    """Where to seek to, and each picture stream's packets from there."""
    origin = cut.source.info.origin
    span = cut.start + origin, cut.end + origin
    for seeks in (True, False):  # with a wrong index, a seek lands too late
        with open_media(cut.source.path) as container:
            videos = _videos(cut, container)
            early = _EARLY_SECONDS if len(videos) > 1 else 1
            entry = (
                span[0] - early if seeks and cut.start > early and is_indexed(container) else None
            )
            if not videos:
                return entry, {}
            skipped = _avi_packets_before(cut) if needs_decoding(container, videos[0]) else 0
            runs = plan_runs(container, videos, entry, span, origin, skipped)
        if (key := next(iter(runs.values())).key) is not None and key <= span[0] + SLACK_SECONDS:
            return entry, {index: run for index, run in runs.items() if run.times}
        if entry is None:
            break
    raise VidwhenError(
        f"{cut.source.path}: has no key frame before {cut.start:.1f} s to copy from. "
        "Leave out --copy."
    )


def _avi_packets_before(cut: Cut) -> int:
    """How many precede a key frame that is safely before the moment, and need not be decoded."""
    with open_video(cut.source.path) as (container, stream):
        found = 0
        for number, packet in numbered_packets(container, [stream], None):
            if packet.dts is None or seconds(packet, packet.dts) > cut.start - 1:
                break
            found = number if packet.is_keyframe else found
        return found


def _first_sound(cut: Cut, start: float, entry: float | None) -> float:
    """When the packet that holds `start` begins."""
    with open_media(cut.source.path) as container:
        for _, packet in numbered_packets(container, sound_streams(container), entry):
            time = packet_time(packet)
            if time is not None and time + seconds(packet, packet.duration) > start:
                return min(time, start)
    return start


def _streams_to_copy(
    cut: Cut, container: InputContainer, form: str, runs: dict[int, Run]
) -> list[Stream]:
    videos = [container.streams[index] for index in runs]
    if videos and not can_hold(form, videos[0], False):
        raise VidwhenError(f"{cut.source.path}: its codec cannot be copied. Leave out --copy.")
    decodable = {stream.index for stream in sound_streams(container)}
    kept, lost = videos[:1], Counter[str]()
    for stream in container.streams:
        is_cover = stream.disposition & Disposition.attached_pic
        if (videos and stream.index == videos[0].index) or is_cover or is_timecode_track(stream):
            continue
        usable = stream.type not in ("video", "audio") or stream.index in runs
        if stream.index in decodable or (usable and can_hold(form, stream, False)):
            kept.append(stream)
        else:
            lost[stream.type] += 1
    if lost:
        listed = ", ".join(f"{count} of {kind}" for kind, count in lost.items())
        warn(f"{cut.source.path}: has tracks that cannot be copied, and are left out: {listed}.")
    # The first sets the clock.
    return kept if videos else sorted(kept, key=lambda stream: stream.index not in decodable)


def _tags(
    cut: Cut, container: InputContainer, form: str, time: float, keep_location: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """For a clip that begins at `time`, and the muxer's options that keep them."""
    source, kept = cut.source, lasting_tags(container)
    kept |= location_tags(container) if keep_location else {}
    tags = provenance(source, time)
    if form == "wav":
        tags = kept
        if source.start is None:
            return tags, {}
        samples = round((source.start_seconds + Fraction(time)) * source.tracks[0].sample_rate)
        stamps = {"origination_date": "date", "origination_time": "creation_time"}
        tags |= {name: kept[read_as] for name, read_as in stamps.items() if read_as in kept}
        return tags | {"time_reference": str(samples)}, {"write_bext": "1"}
    # Unless told to, FFmpeg leaves out an MP4's marks of Dolby Vision and of 360 video.
    options = {"strict": "unofficial"} if form == "mp4" else {}
    if form in QUICKTIME_FORMS and any(name.startswith("com.") for name in kept):
        options["movflags"] = "use_metadata_tags"
    return tags | kept, options


class _Writer:
    """Sends packets to their streams' copies, with `zero` as the start of time."""

    def __init__(
        self, output: OutputContainer, runs: dict[int, Run], zero: float, end: float, avi: bool
    ) -> None:
        self._output, self._runs, self._zero, self._end, self._avi = output, runs, zero, end, avi
        self._copies: dict[int, Stream] = {}
        self._decoded: dict[int, AsPcm] = {}
        self._decoding_times: dict[int, dict[int, int]] = {}
        self._latest: dict[int, float] = {}
        self._sounds: set[int] = set()
        self._written = Counter[int]()
        self.sounding: set[int] = set()

    @property
    def has_all_pictures(self) -> bool:
        return all(self._written[index] == len(run.times) for index, run in self._runs.items())

    def add(self, stream: Stream, form: str, keep_tag: bool) -> None:
        if stream.type == "audio":
            self._sounds.add(stream.index)
        keep_tag = keep_tag and can_hold(form, stream, True)
        if isinstance(stream, av.AudioStream) and not can_hold(form, stream, keep_tag):
            self._decoded[stream.index] = AsPcm(self._output, stream)
            return
        self._copies[stream.index] = add_copy(self._output, stream, keep_tag)
        if run := self._runs.get(stream.index):
            if run.header:
                self._copies[stream.index].codec_context.extradata = run.header
            self._decoding_times[stream.index] = run.decoding_times(float(stream.time_base or 1))
            self._latest[stream.index] = max(run.times.values())

    def picture(self, number: int, packet: Packet) -> None:
        index, tick = packet.stream_index, float(packet.time_base)
        if (time := self._runs[index].times.get(number)) is None:
            return
        packet.pts, packet.dts = round(time / tick), self._decoding_times[index][number]
        if time == self._latest[index] and time < self._end and not self._avi:
            packet.duration = round((self._end - time) / tick)  # it may be held on screen
        self._send(packet)

    def other(self, packet: Packet, begins: float) -> None:
        index, time = packet.stream_index, packet_time(packet)
        if time is None or time >= self._end - SLACK_SECONDS:
            return
        until = time + seconds(packet, packet.duration)
        if index in self._sounds:
            # Where recordings were joined, one's sound may overlap the next one's.
            if time < begins - SLACK_SECONDS or time <= self._latest.get(index, time - 1):
                return
            self._latest[index] = time
            if time >= self._zero:
                self.sounding.add(index)
        elif until <= self._zero:
            return
        else:  # a subtitle is trimmed to the clip
            first, tick = max(time, self._zero), float(packet.time_base)
            packet.pts = packet.dts = round(first / tick)
            packet.duration = round((min(until, self._end) - first) / tick)
        self._send(packet)

    def _send(self, packet: Packet) -> None:
        index = packet.stream_index
        self._written[index] += 1
        shift_packet(packet, -round(self._zero / float(packet.time_base)))
        if index in self._decoded:
            self._output.mux(self._decoded[index](packet))
        else:
            packet.stream = self._copies[index]
            self._output.mux(packet)
