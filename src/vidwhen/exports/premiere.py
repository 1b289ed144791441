"""Final Cut Pro 7's XML, which Premiere imports. OpenTimelineIO's adapter gives no frame size."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import PurePath
from xml.etree.ElementTree import Element

from vidwhen.exports.edit import Cut, Edit, one_line
from vidwhen.exports.editors import COMMON_RATES, allowed_rate
from vidwhen.exports.markup import child, children, document
from vidwhen.media.source import MediaSource, Raster
from vidwhen.media.timecode import format_timecode

_RATES = (*COMMON_RATES, *map(Fraction, (10, 12, 15)))
# The format has names for pixel shapes, and no numbers. `anamorphic` widens one by a third.
_PIXEL_SHAPES = {
    (720, 480): ("NTSC-601", 0.9),
    (720, 486): ("NTSC-601", 0.9),
    (704, 480): ("NTSC-601", 0.9),
    (720, 576): ("PAL-601", 1.08),
    (704, 576): ("PAL-601", 1.08),
    (960, 720): ("HD-(960x720)", 4 / 3),
    (1280, 1080): ("HD-(1280x1080)", 3 / 2),
    (1440, 1080): ("HD-(1440x1080)", 4 / 3),
}


@dataclass(frozen=True)
class _Place:
    """Where one part of a cut goes: its picture, or one channel of its sound."""

    track: int
    """From 1 for sound. 0 is the picture's."""
    channel: int = 0
    """Counted from 1, through all the file's tracks."""
    stereo: bool = False


def premiere_rate(rate: Fraction) -> Fraction:
    return allowed_rate(rate, _RATES)


def write_premiere(edit: Edit) -> str:
    root = Element("xmeml", version="4")
    sequence = child(root, "sequence", id="sequence", explodedTracks="true")
    children(sequence, name=edit.title, duration=edit.length)
    _add_rate(sequence, edit.rate)
    _add_timecode(sequence, 0, edit.rate, edit.drop_frame)
    media = child(sequence, "media")
    video, audio = child(media, "video"), child(media, "audio")
    _add_picture(child(video, "format"), edit.rate, edit.raster)
    child(audio, "numOutputChannels", 2)
    _add_sound(child(audio, "format"), 48_000)

    # Premiere writes a stereo track as two, and joins them again when it reads them.
    widths = _track_widths(edit)
    tracks = [child(video, "track")]
    for width in widths:
        for side in range(width):
            exploded = {"currentExplodedTrackIndex": side, "totalExplodedTrackCount": width}
            tracks.append(child(audio, "track", **exploded, premiereTrackType="Stereo"))
    files: dict[MediaSource, str] = {}
    for number, cut in enumerate(edit.cuts, 1):
        places = _places(cut.source, widths)
        items = [child(tracks[p.track], "clipitem", id=f"clip-{number}-{p.track}") for p in places]
        for place, item in zip(places, items, strict=True):
            _describe(item, cut, edit.rate)
            _add_file(item, cut.source, files)
            if place.channel:
                item.set("premiereChannelType", "stereo" if place.stereo else "mono")
                children(child(item, "sourcetrack"), mediatype="audio", trackindex=place.channel)
            for other in places if len(places) > 1 else ():
                _add_link(item, other, tracks[other.track])
            child(child(item, "logginginfo"), "description", cut.note)
    for track in tracks[1:]:
        child(track, "outputchannelindex", int(track.attrib["currentExplodedTrackIndex"]) + 1)
    return document(root)


def _clip_widths(source: MediaSource) -> list[int]:
    """A stereo track is one clip. Any other is a mono clip for each channel."""
    counts = (len(track.channels) for track in source.tracks)
    return [width for count in counts for width in ([2] if count == 2 else [1] * count)]


def _track_widths(edit: Edit) -> list[int]:
    each = [_clip_widths(source) for source in edit.sources]
    return [max(own[n] for own in each if n < len(own)) for n in range(max(map(len, each)))]


def _places(source: MediaSource, track_widths: list[int]) -> list[_Place]:
    places, channel = [_Place(0)] * source.info.has_picture, 1
    for number, width in enumerate(_clip_widths(source)):
        track = 1 + sum(track_widths[:number])
        places += [_Place(track + side, channel + side, width == 2) for side in range(width)]
        channel += width
    return places


def _describe(item: Element, cut: Cut, rate: Fraction) -> None:
    """Premiere and Resolve count `in` and `out` at the sequence's rate, whatever a clip says."""
    ratio = rate / cut.source.rate
    duration = max(math.floor(cut.source.frames * ratio), 1)
    first = min(round(cut.first * ratio), duration - cut.length)
    children(item, name=cut.name, enabled="TRUE", duration=duration)
    _add_rate(item, rate)
    children(item, start=cut.at, end=cut.at + cut.length, **{"in": first})
    child(item, "out", first + cut.length)


def _add_link(item: Element, place: _Place, track: Element) -> None:
    link = children(
        child(item, "link"),
        linkclipref=track[-1].get("id"),
        mediatype="audio" if place.track else "video",
        trackindex=place.track or 1,
        clipindex=len(track),
    )
    if place.stereo:
        child(link, "groupindex", 1)


def _add_file(item: Element, source: MediaSource, files: dict[MediaSource, str]) -> None:
    described = source in files
    file = child(item, "file", id=files.setdefault(source, f"file-{len(files) + 1}"))
    if described:
        return
    children(file, name=one_line(source.path.name), pathurl=_path_url(source.path))
    _add_rate(file, source.rate)
    child(file, "duration", source.frames)
    timecode = _add_timecode(file, source.first_frame, source.rate, source.drop_frame)
    if source.reel:
        child(child(timecode, "reel"), "name", one_line(source.reel))
    media = child(file, "media")
    if source.raster:
        _add_picture(child(media, "video"), source.rate, source.raster)
    if len(source.tracks) == 1 and source.channels <= 2:
        child(
            _add_sound(child(media, "audio"), source.tracks[0].sample_rate),
            "channelcount",
            source.channels,
        )
        return
    channel = 0
    for track in source.tracks:
        stereo = len(track.channels) == 2
        for label in ("left", "right") if stereo else ["discrete"] * len(track.channels):
            channel += 1
            sound = _add_sound(child(media, "audio"), track.sample_rate)
            children(sound, channelcount=1, layout="stereo" if stereo else "mono")
            children(child(sound, "audiochannel"), sourcechannel=channel, channellabel=label)


def _path_url(path: PurePath) -> str:
    """As Premiere writes them. It takes file:///C:/ for a network share."""
    url = re.sub(r"^file:///([A-Za-z]):", r"file:///\1%3a", path.as_uri())
    return url.replace("file:///", "file://localhost/", 1)


def _add_rate(parent: Element, rate: Fraction) -> None:
    children(child(parent, "rate"), timebase=round(rate), ntsc=str(rate.denominator > 1).upper())


def _add_timecode(parent: Element, frame: int, rate: Fraction, drop: bool) -> Element:
    timecode = child(parent, "timecode")
    _add_rate(timecode, rate)
    text = format_timecode(frame, rate, drop)
    return children(timecode, string=text, frame=frame, displayformat="DF" if drop else "NDF")


def _add_sound(parent: Element, sample_rate: int) -> Element:
    children(child(parent, "samplecharacteristics"), depth=16, samplerate=sample_rate)
    return parent


def _add_picture(parent: Element, rate: Fraction, raster: Raster) -> None:
    name, aspect = _PIXEL_SHAPES.get((raster.width, raster.height), ("square", 1))
    widened = name.endswith("601") and math.isclose(
        raster.pixel_aspect, aspect * 4 / 3, rel_tol=0.03
    )
    width = raster.width
    if name == "square" or not (widened or math.isclose(raster.pixel_aspect, aspect, rel_tol=0.03)):
        name, width = "square", round(width * raster.pixel_aspect)
    picture = child(parent, "samplecharacteristics")
    _add_rate(picture, rate)
    children(picture, width=width, height=raster.height, anamorphic=str(widened).upper())
    children(picture, pixelaspectratio=name, fielddominance=raster.first_field or "none")
