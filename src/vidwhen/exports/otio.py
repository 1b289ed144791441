"""OpenTimelineIO. Its JSON is written here, because its library lacks wheels for some Pythons."""

import json
from fractions import Fraction

from vidwhen.core.errors import warn
from vidwhen.exports.edit import Cut, Edit
from vidwhen.exports.editors import Editor

Node = dict[str, object]


def write_otio(edit: Edit, editor: Editor | None = None) -> str:
    tracks = []
    if edit.lead.info.has_picture:
        pictures = [_clip(c, editor) if c.source.info.has_picture else _gap(c) for c in edit.cuts]
        tracks.append(_item("Track.1", "Video", kind="Video", children=pictures))
    count = max(len(source.tracks) for source in edit.sources)
    if editor == "kdenlive" and count > 1:
        count = 1  # it would play the first once for each
        warn("Kdenlive takes one sound track from OTIO. Turn others on in a clip's properties.")
    for number in range(count):
        sounds = [
            _clip(cut, editor, number) if number < len(cut.source.tracks) else _gap(cut)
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


def _gap(cut: Cut) -> Node:
    return _item("Gap.1", "", source_range=_range(0, cut.count, cut.source.rate))


def _clip(cut: Cut, editor: Editor | None, sound_track: int | None = None) -> Node:
    source = cut.source
    media = _named(
        "ExternalReference.1",
        "",
        available_range=_range(source.first_frame, source.frames, source.rate),
        available_image_bounds=None,
        # Resolve cannot follow a URL. Kdenlive reads even a path as one, and so stops at a "#".
        target_url=source.path.as_uri() if editor == "kdenlive" else str(source.path),
    )
    metadata: Node = {"vidwhen": {"text": cut.note, "score": float(cut.item.moment.score)}}
    if sound_track is not None:  # OTIO itself cannot say which of a file's tracks is meant
        channels = range(len(source.tracks[sound_track].channels))
        mapping = [{"Source Channel ID": own, "Source Track ID": sound_track} for own in channels]
        metadata["Resolve_OTIO"] = {"Channels": mapping}
    return _item(
        "Clip.2",
        cut.name,
        metadata=metadata,
        source_range=_range(source.first_frame + cut.first, cut.count, source.rate),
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
