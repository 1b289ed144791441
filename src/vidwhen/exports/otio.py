"""OpenTimelineIO. Its JSON is written here, because its library lacks wheels for some Pythons."""

import json
from fractions import Fraction

from vidwhen.exports.edit import Cut, Edit

Node = dict[str, object]


def write_otio(edit: Edit) -> str:
    tracks = [
        _item("Track.1", kind, kind=kind, children=list(map(_clip_or_gap, edit.cuts, present)))
        for kind, present in (
            ("Video", [cut.source.info.has_picture for cut in edit.cuts]),
            ("Audio", [cut.source.channels > 0 for cut in edit.cuts]),
        )
        if any(present)
    ]
    timeline = _named(
        "Timeline.1",
        edit.title,
        global_start_time=_time(0, edit.rate),
        tracks=_item("Stack.1", "tracks", children=tracks),
    )
    return json.dumps(timeline, indent=4, ensure_ascii=False) + "\n"


def _clip_or_gap(cut: Cut, present: bool) -> Node:
    source = cut.source
    if not present:
        return _item("Gap.1", "", source_range=_range(0, cut.count, source.rate))
    media = _named(
        "ExternalReference.1",
        "",
        available_range=_range(source.first_frame, source.frames, source.rate),
        available_image_bounds=None,
        target_url=source.path.as_uri(),
    )
    return _item(
        "Clip.2",
        cut.name,
        metadata={"vidwhen": {"text": cut.note, "score": float(cut.item.moment.score)}},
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
