"""Exporting: which format a name means, and writing nothing over anything unasked."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import BinaryIO

import av

from vidwhen.core.errors import VidwhenError, is_disk_full, warn, write_error
from vidwhen.core.files import atomic_write, check_output
from vidwhen.core.progress import Progress, silent
from vidwhen.exports.edit import Edit, ExportItem, assemble, titled
from vidwhen.exports.edl import write_edl
from vidwhen.exports.fcpxml import write_fcpxml
from vidwhen.exports.lists import write_csv, write_json, write_vtt
from vidwhen.exports.originals import Originals
from vidwhen.exports.otio import write_otio
from vidwhen.exports.premiere import write_premiere
from vidwhen.exports.remux import copy_ending, copy_packets
from vidwhen.exports.render import FOR_EDITING, render
from vidwhen.media.source import MediaSource, read_source

_TIMELINES: dict[str, Callable[[Edit], str]] = {
    ".otio": write_otio,
    ".fcpxml": write_fcpxml,
    ".xml": write_premiere,
    ".edl": write_edl,
    ".vtt": write_vtt,
}
_LISTS: dict[str, Callable[[Sequence[ExportItem]], str]] = {".csv": write_csv, ".json": write_json}
_SUPERCUTS = (".mp4", ".mov", ".mkv")
_CONTAINERS = {".mkv": "matroska", ".m4a": "ipod"}
_NAME_BYTES = 120

ENDINGS = (*_TIMELINES, *_LISTS, *_SUPERCUTS)


@dataclass(frozen=True)
class ExportOptions:
    pad: float = 0
    copy: bool = False
    originals: Path | None = None
    overwrite: bool = False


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
    if settings.originals and not settings.originals.is_dir():
        raise VidwhenError(f"{settings.originals}: no such folder. Name the originals' folder.")


class Exporter:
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
            with (
                self._progress(f"Writing {target.name}", edit.length) as advance,
                self._writing(target) as file,
            ):
                render(edit, file, _container(target), FOR_EDITING, advance)
            return
        if ending in _LISTS:
            text = _LISTS[ending](self._items)
        else:
            present = self._present()
            if self._settings.originals:
                original = cache(Originals(self._settings.originals).of)
                present = [(item, original(source)) for item, source in present]
            text = _TIMELINES[ending](self._edit(present))
        with self._writing(target) as file:
            file.write(text.encode(errors="surrogateescape"))

    def write_clips(self, folder: Path) -> list[Path]:
        present = self._present()
        edits = [self._edit([own]) for own in present]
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
                with self._writing(target) as file:
                    if self._settings.copy:
                        copy_packets(edit.cuts[0], file, _container(target))
                        advance(edit.length)
                    else:
                        render(edit, file, _container(target), FOR_EDITING, advance)
        return targets

    def _padded(self, item: ExportItem) -> ExportItem:
        moment, pad = item.moment, self._settings.pad
        if not pad or moment.missing:
            return item
        end = min(moment.end + pad, self._source(moment.video).info.duration)
        return replace(item, moment=replace(moment, start=max(moment.start - pad, 0.0), end=end))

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
    def _writing(self, target: Path) -> Iterator[BinaryIO]:
        with atomic_write(target, replace=self._settings.overwrite) as file:
            try:
                yield file
            except av.FFmpegError as error:
                if is_disk_full(error):
                    raise
                raise VidwhenError(
                    f"{target}: FFmpeg could not write it ({error.strerror}). "
                    + ("Leave out --copy." if self._settings.copy else "Try a timeline format.")
                ) from error


def _container(target: Path) -> str:
    return _CONTAINERS.get(target.suffix.lower(), target.suffix.lower()[1:])


def _check_free(target: Path, media: Sequence[Path], settings: ExportOptions) -> None:
    check_output(target, media)
    if os.path.lexists(target) and not settings.overwrite:
        raise VidwhenError(f"{target}: already exists. Name another, or add --overwrite.")
