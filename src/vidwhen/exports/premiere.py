"""Final Cut Pro 7's XML, which Premiere imports. OpenTimelineIO's adapter gives no frame size."""

from fractions import Fraction
from xml.etree.ElementTree import Element

from vidwhen.exports.edit import Cut, Edit, one_line
from vidwhen.exports.markup import child, children, document
from vidwhen.media.source import MediaSource
from vidwhen.media.timecode import format_timecode


def write_premiere(edit: Edit) -> str:
    root = Element("xmeml", version="4")
    sequence = children(
        child(root, "sequence", id="sequence"), name=edit.title, duration=edit.length
    )
    _add_rate(sequence, edit.rate)
    _add_timecode(sequence, 0, edit.lead)
    media = child(sequence, "media")
    video, audio = child(media, "video"), child(media, "audio")
    _add_picture(child(video, "format"), edit.rate, *edit.size)

    tracks = {"v": child(video, "track")}
    for channel in range(1, min(max(source.channels for source in edit.sources), 2) + 1):
        tracks[f"a{channel}"] = child(audio, "track")
    files: dict[MediaSource, str] = {}
    for name, track in tracks.items():
        for number, cut in enumerate(edit.cuts, 1):
            own = ["v"] * cut.source.info.has_picture + ["a1", "a2"][: cut.source.channels]
            if name in own:
                item = _add_item(child(track, "clipitem", id=f"{name}-{number}"), cut, files)
                if name != "v":
                    children(child(item, "sourcetrack"), mediatype="audio", trackindex=name[1])
                for other in own if len(own) > 1 else ():
                    child(child(item, "link"), "linkclipref", f"{other}-{number}")
    return document(root)


def _add_item(item: Element, cut: Cut, files: dict[MediaSource, str]) -> Element:
    source = cut.source
    children(item, name=cut.name, enabled="TRUE", duration=source.frames)
    _add_rate(item, source.rate)
    children(item, start=cut.at, end=cut.at + cut.length, **{"in": cut.first})
    child(item, "out", cut.first + cut.count)
    described = source in files
    file = child(item, "file", id=files.setdefault(source, f"file-{len(files) + 1}"))
    if not described:
        children(file, name=one_line(source.path.name), pathurl=source.path.as_uri())
        _add_rate(file, source.rate)
        child(file, "duration", source.frames)
        _add_timecode(file, source.first_frame, source)
        media = child(file, "media")
        if source.info.has_picture:
            _add_picture(child(media, "video"), source.rate, source.info.width, source.info.height)
        if source.channels:
            sound = child(media, "audio")
            children(child(sound, "samplecharacteristics"), depth=16, samplerate=source.sample_rate)
            child(sound, "channelcount", source.channels)
    child(child(item, "logginginfo"), "description", cut.note)
    return item


def _add_rate(parent: Element, rate: Fraction) -> None:
    children(child(parent, "rate"), timebase=round(rate), ntsc=str(rate.denominator > 1).upper())


def _add_timecode(parent: Element, frame: int, source: MediaSource) -> None:
    timecode = child(parent, "timecode")
    _add_rate(timecode, source.rate)
    text = format_timecode(frame, source.rate, source.drop_frame)
    children(timecode, string=text, frame=frame, displayformat="DF" if source.drop_frame else "NDF")


def _add_picture(parent: Element, rate: Fraction, width: int, height: int) -> None:
    picture = child(parent, "samplecharacteristics")
    _add_rate(picture, rate)
    children(picture, width=width, height=height, pixelaspectratio="square")
