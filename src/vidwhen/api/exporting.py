"""Handing moments to an editor."""

from collections.abc import Iterable
from pathlib import Path

from vidwhen.api.arguments import AnyPath, Time, as_absolute_path, as_paths, as_seconds
from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment
from vidwhen.exports.editors import Editor


def export(
    moments: Iterable[Moment | tuple[str, Moment]],
    files: AnyPath | Iterable[AnyPath] = (),
    *,
    clips: AnyPath | None = None,
    guesses: bool = False,
    pad: Time = 0,
    copy: bool = False,
    keep_location: bool = False,
    name: str | None = None,
    originals: AnyPath | None = None,
    editor: Editor | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write matches, in their order, as timelines, lists or video. Returns the files written.

    With none to write, the arguments are checked and nothing is written.

    Args:
        moments: Each may come in a pair after its sentence, which then names it in the export.
        files: One or more. The ending picks the format: otio, fcpxml, xml, edl, vtt, csv, tsv,
            json, or mp4, mov or mkv for a supercut.
        clips: A folder, in which each moment gets a file of its own.
        guesses: Also write the moments that are not `found`.
        pad: Add this much at both ends of each moment.
        copy: Copy the clips' packets, without encoding them again.
        keep_location: Let clips say where they were shot, if their source does.
        name: A timeline's. The default is the moments' sentence.
        originals: A folder of the originals that a timeline should point at, in place of proxies.
        editor: Write FCPXML and OTIO as "final-cut", "resolve" or "kdenlive" needs them.
        overwrite: Replace files that exist. A source is never replaced.
        progress: As for `find`.
    """
    from vidwhen.exports.edit import ExportItem
    from vidwhen.exports.write import Exporter, ExportOptions, check_request

    targets, folder = (
        list(dict.fromkeys(as_paths("files", files))),
        as_absolute_path("clips", clips),
    )
    if not (targets or folder):
        raise VidwhenError("Name a file to export to, or a folder for clips.")
    if not (seconds := as_seconds("pad", pad)) >= 0:
        raise VidwhenError(f"Cannot pad by {seconds:g} s. Choose 0 or more.")
    originals = as_absolute_path("originals", originals)
    options = ExportOptions(seconds, copy, originals, overwrite, editor, keep_location, name)
    check_request(targets, folder, options)
    several = [moments] if isinstance(moments, Moment) else moments
    given = [ExportItem(*_described(moment)) for moment in several]
    if not (items := [item for item in given if guesses or item.moment.found]):
        if given:
            warn(
                "Nothing was exported, since no moment is a match. To have guesses, add --guesses."
            )
        return []
    exporter = Exporter(items, options, progress)
    written = exporter.write_clips(folder) if folder else []
    for target in targets:
        exporter.write_file(target)
    return [*written, *targets]


def _described(entry: object) -> tuple[Moment, str]:
    match entry:
        case Moment():
            moment, text = entry, ""
        case (str() as text, Moment() as moment):
            pass
        case _:
            raise VidwhenError("`moments` must hold moments, or pairs of a sentence and a moment.")
    if not 0 <= moment.start < moment.end < float("inf"):
        raise VidwhenError(
            f"{moment.video}: has no moment from {moment.start:g} to {moment.end:g} s."
        )
    return moment, text
