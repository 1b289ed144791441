"""FCPXML 1.8, for Final Cut Pro and Resolve. OpenTimelineIO's adapter cuts rates to integers."""

from fractions import Fraction
from xml.etree.ElementTree import Element

from vidwhen.core.errors import warn
from vidwhen.exports.edit import Edit, one_line
from vidwhen.exports.editors import Editor
from vidwhen.exports.markup import child, document
from vidwhen.media.source import MediaSource, Raster

_CONFORMED_FROM = {"23.98", "24", "25", "29.97", "30", "47.95", "48", "50", "59.94", "60"}  # DTD's


def write_fcpxml(edit: Edit, editor: Editor | None = None) -> str:
    root = Element("fcpxml", version="1.8")
    resources = child(root, "resources")
    _add_format(resources, 0, edit.rate, edit.raster)
    numbers = {source: number for number, source in enumerate(edit.sources, 1)}
    starts = {source: _start(source, editor) for source in numbers}
    for source, number in numbers.items():
        _add_format(resources, number, source.rate, source.raster or edit.raster)
        _add_asset(resources, source, number, starts[source])

    event = child(child(root, "library"), "event", name="vidwhen")
    sequence = child(
        child(event, "project", name=edit.title),
        "sequence",
        format="f0",
        duration=_time(edit.length, edit.rate),
        tcStart="0s",
        tcFormat=_style(edit.drop_frame),
    )
    spine = child(sequence, "spine")
    for cut in edit.cuts:
        source = cut.source
        clip = child(
            spine,
            "asset-clip",
            ref=f"a{numbers[source]}",
            name=cut.name,
            offset=_time(cut.at, edit.rate),
            start=_time(starts[source] + cut.first, source.rate),
            duration=_time(cut.length, edit.rate),
            format=f"f{numbers[source]}",
            tcFormat=_style(source.drop_frame),
        )
        child(clip, "note", cut.note)
        if source.rate != edit.rate:
            conform = child(clip, "conform-rate", scaleEnabled=0)  # or 25 is slowed down to fit 24
            if (rate := f"{float(source.rate):.4g}") in _CONFORMED_FROM:
                conform.set("srcFrameRate", rate)
    return document(root)


def _start(source: MediaSource, editor: Editor | None) -> Fraction:
    """In frames. Each editor links a file only at the timecode that it reads there itself."""
    if source.start and source.start.private and source.start.seconds:
        if editor == "final-cut":
            return Fraction(0)
        if editor is None:
            warn(
                f"{source.path}: has a timecode that Resolve reads and Final Cut does not. This "
                "FCPXML suits Resolve. For Final Cut, add --editor final-cut."
            )
    # Sound starts at a sample, which need not be at a frame.
    has_frames = source.info.has_picture
    return Fraction(source.first_frame) if has_frames else source.start_seconds * source.rate


def _add_format(resources: Element, number: int, rate: Fraction, raster: Raster) -> None:
    shape: dict[str, object] = {"width": raster.width, "height": raster.height}
    if raster.first_field:
        shape["fieldOrder"] = f"{raster.first_field} first"
    if (aspect := raster.pixel_aspect) != 1:
        shape |= {"paspH": aspect.numerator, "paspV": aspect.denominator}
    child(resources, "format", id=f"f{number}", frameDuration=_time(1, rate), **shape)


def _add_asset(resources: Element, source: MediaSource, number: int, start: Fraction) -> None:
    streams: dict[str, object] = {"hasVideo": int(source.info.has_picture)}
    if source.tracks:
        streams |= {"hasAudio": 1, "audioSources": len(source.tracks)}
        streams |= {"audioChannels": source.channels, "audioRate": source.tracks[0].sample_rate}
    child(
        resources,
        "asset",
        id=f"a{number}",
        name=one_line(source.path.name),  # Resolve relinks by this, ending and all
        src=source.path.as_uri(),
        start=_time(start, source.rate),
        duration=_time(source.frames, source.rate),
        format=f"f{number}",
        **streams,
    )


def _time(frames: Fraction | int, rate: Fraction) -> str:
    if frames.denominator > 1:
        return f"{frames / rate}s"
    return f"{frames * rate.denominator}/{rate.numerator}s" if frames else "0s"


def _style(drop_frame: bool) -> str:
    return "DF" if drop_frame else "NDF"
