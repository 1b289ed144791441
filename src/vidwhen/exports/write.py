"""Exporting: which format a name means, and writing nothing over anything unasked."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

import av

from vidwhen.core.errors import VidwhenError, is_disk_full, warn, write_error
from vidwhen.core.files import atomic_write, check_output
from vidwhen.core.progress import Advance, Progress, silent
from vidwhen.core.start import later
from vidwhen.exports.check import WrongClip, check_copy, check_render
from vidwhen.exports.edit import Cut, Edit, ExportItem, assemble, titled
from vidwhen.exports.editors import EDITORS, Editor, allowed_rate
from vidwhen.exports.edl import edl_rate, write_edl
from vidwhen.exports.fcpxml import write_fcpxml
from vidwhen.exports.lists import write_csv, write_json, write_vtt
from vidwhen.exports.location import location_tags
from vidwhen.exports.originals import Originals
from vidwhen.exports.otio import kdenlive_rate, write_otio
from vidwhen.exports.output import form_of, provenance
from vidwhen.exports.premiere import premiere_rate, write_premiere
from vidwhen.exports.remux import copy_ending, copy_packets
from vidwhen.exports.render import FOR_EDITING, render
from vidwhen.media.container import open_media
from vidwhen.media.picture import DisplayTransform
from vidwhen.media.source import MediaSource, read_source
from vidwhen.media.stills import frame_at

_TIMELINES: dict[str, Callable[[Edit, Editor | None], str]] = {
    ".otio": write_otio,
    ".fcpxml": write_fcpxml,
    ".xml": lambda edit, _: write_premiere(edit),
    ".edl": lambda edit, _: write_edl(edit),
    ".vtt": lambda edit, _: write_vtt(edit),
}
_RATES: dict[str, Callable[[Fraction], Fraction]] = {
    ".fcpxml": allowed_rate,
    ".xml": premiere_rate,
    ".edl": edl_rate,
}
_LISTS: dict[str, Callable[[Sequence[ExportItem]], str]] = {
    ".csv": write_csv,
    ".tsv": partial(write_csv, separator="\t"),
    ".json": write_json,
}
_SUPERCUTS = (".mp4", ".mov", ".mkv")
_NAME_BYTES = 120

ENDINGS = (*_TIMELINES, *_LISTS, *_SUPERCUTS)


@dataclass(frozen=True)
class ExportOptions:
    """What the user chose for an export."""

    pad: float = 0
    copy: bool = False
    originals: Path | None = None
    overwrite: bool = False
    editor: Editor | None = None
    keep_location: bool = False
    name: str | None = None


def check_request(files: Sequence[Path], clips: Path | None, settings: ExportOptions) -> None:
    """Before any work."""
    for file in files:
        if file.suffix.lower() not in ENDINGS:
            raise VidwhenError(f"{file}: an export's name must end in one of {', '.join(ENDINGS)}.")
        _check_free(file, [], settings)
    if clips and clips.exists() and not clips.is_dir():
        raise VidwhenError(f"{clips}: is a file. Name a folder for the clips.")
    if settings.copy and not clips:
        raise VidwhenError("Only clips can be copied without encoding. Add --clips DIR.")
    if settings.editor not in (None, *EDITORS):
        raise VidwhenError(
            f"{settings.editor!r} is not a known editor. Choose from {', '.join(EDITORS)}."
        )
    if settings.originals and not settings.originals.is_dir():
        raise VidwhenError(f"{settings.originals}: no such folder. Name the originals' folder.")


class Exporter:
    """Writes moments as a list, a timeline, clips or one video."""

    def __init__(
        self, items: Sequence[ExportItem], settings: ExportOptions, progress: Progress = silent
    ) -> None:
        self._settings, self._progress = settings, progress
        self._source = cache(lambda video: read_source(Path(video)))
        self._items = [self._padded(item) for item in items]
        self._media = [Path(video) for video in {item.moment.video for item in items}]

    def write_file(self, target: Path) -> None:
        ending = target.suffix.lower()
        _check_free(target, self._media, self._settings)
        if ending in _SUPERCUTS:
            edit = self._edit(self._present())
            with self._progress(f"Writing {target.name}", edit.length) as advance:
                self._render(edit, target, advance)
            return
        if ending in _LISTS:
            text = _LISTS[ending](self._items)
        else:
            present = self._present()
            if self._settings.originals:
                proxies = [source for _, source in present]
                originals = Originals(self._settings.originals).of_each(proxies)
                present = [(item, originals[source]) for item, source in present]
            text = _TIMELINES[ending](self._timeline(present, target), self._settings.editor)
        with self._writing(target) as file:
            file.write(text.encode(errors="surrogateescape"))

    def write_clips(self, folder: Path) -> list[Path]:
        present = self._present()
        edits = [self._edit([pair]) for pair in present]
        targets = [
            folder / self._clip_name(f"{number:0{max(2, len(str(len(edits))))}}", edit)
            for number, edit in enumerate(edits, 1)
        ]
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise write_error(folder, error) from error
        for target in targets:
            _check_free(target, self._media, self._settings)
        with self._progress("Cutting clips", sum(edit.length for edit in edits)) as advance:
            for edit, target in zip(edits, targets, strict=True):
                if self._settings.copy:
                    with self._writing(target, "Leave out --copy.") as file:
                        copied = copy_packets(
                            edit.cuts[0], file, form_of(target.suffix), self._settings.keep_location
                        )
                        check_copy(Path(file.name), edit.cuts[0], copied)
                    advance(edit.length)
                else:
                    self._render(edit, target, advance)
        return targets

    def _render(self, edit: Edit, target: Path, advance: Advance) -> None:
        """At the size of its first moment, which need not be the size that the file began at."""
        if (source := edit.lead).info.has_picture:
            cut = next(cut for cut in edit.cuts if cut.source is source)
            shown = frame_at(source.path, source.info.origin, cut.start + 0.5 / source.rate)
            size = shown.size(DisplayTransform.of(shown.frame).transposed)
            edit = replace(edit, size=size)
        with self._writing(target) as file:
            tags = self._tags(edit.cuts[0]) if len(edit.cuts) == 1 else {}
            render(edit, file, form_of(target.suffix), FOR_EDITING, advance, tags)
            check_render(Path(file.name), edit)

    def _tags(self, cut: Cut) -> dict[str, str]:
        tags = provenance(cut.source, cut.start)
        if self._settings.keep_location:
            with open_media(cut.source.path) as container:
                for name, text in location_tags(container).items():
                    # Apple's name for it is one that FFmpeg's MP4 muxer does not know.
                    tags["location" if "ISO6709" in name else name] = text
        return tags

    def _timeline(self, items: list[tuple[ExportItem, MediaSource]], target: Path) -> Edit:
        ending, editor = target.suffix.lower(), self._settings.editor
        choose_rate = _RATES.get(ending, Fraction)  # OTIO itself takes any, as do scripts
        if ending == ".otio" and editor == "kdenlive":
            choose_rate = partial(kdenlive_rate, list(dict.fromkeys(s for _, s in items)))
        elif ending == ".otio" and editor:
            choose_rate = allowed_rate
        title = self._settings.name or titled(item.text for item, _ in items)
        edit = assemble(title[:70], items, choose_rate)
        if edit.rate % edit.lead.rate:
            warn(
                f"{target.name}: editors make no such timeline at {float(edit.lead.rate):.5g} "
                f"frames a second, so it is at {float(edit.rate):.5g}. Clips keep their speed."
            )
        return edit

    def _padded(self, item: ExportItem) -> ExportItem:
        moment, pad = item.moment, self._settings.pad
        if not pad or moment.missing:
            return item
        end = min(moment.end + pad, self._source(moment.video).info.duration)
        start = max(moment.start - pad, 0.0)
        began = later(moment.recorded_at, start - moment.start)
        return replace(item, moment=replace(moment, start=start, end=end, recorded_at=began))

    def _present(self) -> list[tuple[ExportItem, MediaSource]]:
        for video in dict.fromkeys(p.moment.video for p in self._items if p.moment.missing):
            warn(f"{video}: is missing, so its moments were left out. Plug its drive in.")
        present = [(p, self._source(p.moment.video)) for p in self._items if not p.moment.missing]
        if not present:
            raise VidwhenError("There is nothing to export: none of these moments' files is here.")
        return present

    def _edit(self, items: list[tuple[ExportItem, MediaSource]]) -> Edit:
        return assemble(titled(item.text for item, _ in items), items)

    def _clip_name(self, number: str, edit: Edit) -> str:
        cut = edit.cuts[0]
        stem = re.sub(r"[^\w.-]+", "_", cut.source.path.stem)
        stem = stem.encode()[:_NAME_BYTES].decode(errors="ignore")
        encoded = ".mp4" if cut.source.info.has_picture else ".m4a"
        ending = copy_ending(cut) if self._settings.copy else encoded
        return f"{number}-{stem}-{cut.start:.1f}s{ending}"

    @contextmanager
    def _writing(self, target: Path, remedy: str = "Try a timeline format.") -> Iterator[BinaryIO]:
        with atomic_write(target, replace=self._settings.overwrite) as file:
            try:
                yield file
            except av.FFmpegError as error:
                if is_disk_full(error):
                    raise
                raise VidwhenError(
                    f"{target}: FFmpeg could not write it ({error.strerror}). {remedy}"
                ) from error
            except WrongClip as error:
                raise VidwhenError(f"{target}: was not kept, because {error}. {remedy}") from error


def _check_free(target: Path, media: Sequence[Path], settings: ExportOptions) -> None:
    check_output(target, media)
    if os.path.lexists(target) and not settings.overwrite:
        raise VidwhenError(f"{target}: already exists. Name another, or add --overwrite.")
