"""OpenTimelineIO. Its JSON is written here, because its library lacks wheels for some Pythons."""

import json
from collections.abc import Sequence
from fractions import Fraction

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.exports.edit import Cut, Edit
from vidwhen.exports.editors import COMMON_RATES, Editor, allowed_rate
from vidwhen.exports.edl import edl_rate
from vidwhen.media.source import MediaSource
from vidwhen.media.timecode import format_timecode, parse_timecode

_DROP_RATES = Fraction(30000, 1001), Fraction(60000, 1001)
Node = dict[str, object]


def kdenlive_rate(sources: Sequence[MediaSource], lead_rate: Fraction) -> Fraction:
    """It reads every file's timecode at the timeline's rate, which must so suit them all."""
    for rate in (allowed_rate(lead_rate), *sorted(COMMON_RATES)):
        if all(_kdenlive_origin(source, rate) is not None for source in sources):
            return rate
    raise VidwhenError("Kdenlive cannot read these files' timecodes at one rate. Export --clips.")


def _kdenlive_origin(source: MediaSource, rate: Fraction) -> int | None:
    """The frame that it takes a file's start timecode for. None if it cannot read it."""
    if not source.info.has_picture:
        return round(source.start_seconds * rate)
    counted = edl_rate(source.rate)  # faster cameras count their timecode at a part of their rate
    timecode = format_timecode(round(source.start_seconds * counted), counted, source.drop_frame)
    if int(timecode[-2:]) >= round(rate) or (source.drop_frame and rate not in _DROP_RATES):
        return None
    parsed = parse_timecode(timecode, rate)
    return parsed and parsed[0]


def write_otio(edit: Edit, editor: Editor | None = None) -> str:
    tracks = []
    if edit.lead.info.has_picture:
        pictures = [
            _clip(edit, cut, editor) if cut.source.info.has_picture else _gap(edit, cut, editor)
            for cut in edit.cuts
        ]
        tracks.append(_item("Track.1", "Video", kind="Video", children=pictures))
    count = max(len(source.tracks) for source in edit.sources)
    if editor == "kdenlive" and count > 1:
        count = 1  # it would play the first once for each
        warn("Kdenlive takes one sound track from OTIO. Turn others on in a clip's properties.")
    for number in range(count):
        sounds = [
            _clip(edit, cut, editor, number)
            if number < len(cut.source.tracks)
            else _gap(edit, cut, editor)
            for cut in edit.cuts
        ]
        name = f"Audio {number + 1}" if number else "Audio"
        tracks.append(_item("Track.1", name, kind="Audio", children=sounds))
    timeline = _named(
        "Timeline.1",
        edit.title,
        global_start_time=_time(0, edit.rate),
        tracks=_item("Stack.1", "tracks", children=tracks),
    )
    return json.dumps(timeline, indent=4, ensure_ascii=False) + "\n"


def _gap(edit: Edit, cut: Cut, editor: Editor | None) -> Node:
    length = (cut.length, edit.rate) if editor == "kdenlive" else (cut.count, cut.source.rate)
    return _item("Gap.1", "", source_range=_range(0, *length))


def _clip(edit: Edit, cut: Cut, editor: Editor | None, sound_track: int | None = None) -> Node:
    source = cut.source
    rate, origin, count = source.rate, source.first_frame, cut.count
    if editor == "kdenlive":  # it takes the highest rate that it meets for the timeline's
        rate, origin, count = edit.rate, _kdenlive_origin(source, edit.rate) or 0, cut.length
    ratio = rate / source.rate
    media = _named(
        "ExternalReference.1",
        "",
        available_range=_range(origin, int(source.frames * ratio), rate),
        available_image_bounds=None,
        # Resolve cannot follow a URL. Kdenlive reads even a path as one, and so stops at a "#".
        target_url=source.path.as_uri() if editor == "kdenlive" else str(source.path),
    )
    metadata: Node = {"vidwhen": {"text": cut.note, "score": float(cut.item.moment.score)}}
    if sound_track is not None:  # OTIO itself cannot say which of a file's tracks is meant
        channels = range(len(source.tracks[sound_track].channels))
        mapping = [{"Source Channel ID": n, "Source Track ID": sound_track} for n in channels]
        metadata["Resolve_OTIO"] = {"Channels": mapping}
    return _item(
        "Clip.2",
        cut.name,
        metadata=metadata,
        source_range=_range(origin + round(cut.first * ratio), count, rate),
        media_references={"DEFAULT_MEDIA": media},
        active_media_reference_key="DEFAULT_MEDIA",
    )


def _item(schema: str, name: str, **fields: object) -> Node:
    plain: Node = {"source_range": None, "effects": [], "markers": [], "enabled": True}
    return _named(schema, name, **plain | fields)


def _named(schema: str, name: str, **fields: object) -> Node:
    return {"OTIO_SCHEMA": schema, "metadata": {}, "name": name, **fields}


def _range(first: int, count: int, rate: Fraction) -> Node:
    times = {"duration": _time(count, rate), "start_time": _time(first, rate)}
    return {"OTIO_SCHEMA": "TimeRange.1", **times}


def _time(frames: int, rate: Fraction) -> Node:
    return {"OTIO_SCHEMA": "RationalTime.1", "rate": float(rate), "value": float(frames)}
