"""FCPXML 1.8, for Final Cut Pro and Resolve. OpenTimelineIO's adapter cuts rates to integers."""

from fractions import Fraction
from xml.etree.ElementTree import Element

from vidwhen.exports.edit import Edit, one_line
from vidwhen.exports.markup import child, document
from vidwhen.media.source import MediaSource


def write_fcpxml(edit: Edit) -> str:
    root = Element("fcpxml", version="1.8")
    resources = child(root, "resources")
    sources = {source: number for number, source in enumerate(edit.sources, 1)}
    for source, number in sources.items():
        width, height = source.info.width or edit.size[0], source.info.height or edit.size[1]
        frame = _time(1, source.rate)
        child(resources, "format", id=f"f{number}", frameDuration=frame, width=width, height=height)
        _add_asset(resources, source, number)

    event = child(child(root, "library"), "event", name="vidwhen")
    sequence = child(
        child(event, "project", name=edit.title),
        "sequence",
        format=f"f{sources[edit.lead]}",
        duration=_time(edit.length, edit.rate),
        tcStart="0s",
        tcFormat=_style(edit.lead),
    )
    spine = child(sequence, "spine")
    for cut in edit.cuts:
        clip = child(
            spine,
            "asset-clip",
            ref=f"a{sources[cut.source]}",
            name=cut.name,
            offset=_time(cut.at, edit.rate),
            start=_time(cut.source.first_frame + cut.first, cut.source.rate),
            duration=_time(cut.length, edit.rate),
            format=f"f{sources[cut.source]}",
            tcFormat=_style(cut.source),
        )
        child(clip, "note", cut.note)
        if cut.source.rate != edit.rate:
            child(clip, "conform-rate", scaleEnabled=0)  # or 25 is slowed down to fit 24
    return document(root)


def _add_asset(resources: Element, source: MediaSource, number: int) -> None:
    streams: dict[str, object] = {"hasVideo": int(source.info.has_picture)}
    if source.channels:
        streams |= {"hasAudio": 1, "audioSources": 1}
        streams |= {"audioChannels": source.channels, "audioRate": source.sample_rate}
    child(
        resources,
        "asset",
        id=f"a{number}",
        name=one_line(source.path.stem),
        src=source.path.as_uri(),
        start=_time(source.first_frame, source.rate),
        duration=_time(source.frames, source.rate),
        format=f"f{number}",
        **streams,
    )


def _time(frames: int, rate: Fraction) -> str:
    return f"{frames * rate.denominator}/{rate.numerator}s" if frames else "0s"


def _style(source: MediaSource) -> str:
    return "DF" if source.drop_frame else "NDF"
