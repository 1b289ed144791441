"""OpenTimelineIO."""

from vidwhen.exports.edit import Cut, Edit


def write_otio(edit: Edit) -> str:
    from opentimelineio import opentime, schema
    from opentimelineio.adapters import otio_json

    def frames(first: int, count: int, rate: float) -> opentime.TimeRange:
        return opentime.TimeRange(*(opentime.RationalTime(n, rate) for n in (first, count)))

    def item(cut: Cut, present: bool) -> schema.Clip | schema.Gap:
        source, rate = cut.source, float(cut.source.rate)
        if not present:
            return schema.Gap(source_range=frames(0, cut.count, rate))
        media = schema.ExternalReference(
            source.path.as_uri(), frames(source.first_frame, source.frames, rate)
        )
        used = frames(source.first_frame + cut.first, cut.count, rate)
        about = {"text": cut.note, "score": cut.item.moment.score}
        return schema.Clip(cut.name, media, used, {"vidwhen": about})

    timeline = schema.Timeline(edit.title)
    timeline.global_start_time = opentime.RationalTime(0, float(edit.rate))
    for kind, present in (
        (schema.TrackKind.Video, [cut.source.info.has_picture for cut in edit.cuts]),
        (schema.TrackKind.Audio, [cut.source.channels > 0 for cut in edit.cuts]),
    ):
        if any(present):
            timeline.tracks.append(
                schema.Track(kind, list(map(item, edit.cuts, present)), kind=kind)
            )
    return str(otio_json.write_to_string(timeline))
