"""Finding the video that an export means, often from a path on another machine."""

import os
import re
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from vidwhen.core.errors import VidwhenError

_NOT_VIDEO = {".csv", ".eaf", ".json", ".pfs", ".pfsx", ".srt", ".tsv", ".txt", ".vtt", ".xlsx"}
_NOT_VIDEO |= {".ass", ".boris", ".jpg", ".lrf", ".lrv", ".png", ".textgrid", ".wav", ".xml"}


class Videos:
    """Names that it returns are absolute, or relative to the export."""

    def __init__(self, export: Path) -> None:
        self._export = export
        self._found: dict[tuple[str, ...], str] = {}

    def first_of(self, *paths: str) -> str:
        """The first that is there, as given or else beside the export; failing that, the last."""
        if paths not in self._found:
            names = (*paths, *(PureWindowsPath(path).name for path in paths))
            there = (name for name in names if os.path.isfile(self._export.parent / name))
            self._found[paths] = next(there, paths[-1])
        return self._found[paths]

    def named_like(self, name: str) -> str:
        """The video beside the export with this file's stem; failing that, the stem as an id."""
        stem = PureWindowsPath(name).stem
        names = sorted(self._by_stem.get(stem.casefold(), [stem]))
        if len(names) > 1:
            raise VidwhenError(
                f"{self._export}: could describe {names[0]} or {names[1]}. Move or rename one."
            )
        return names[0]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        by_stem: dict[str, list[str]] = {}
        for path in self._export.parent.glob("*.*"):
            if path.suffix.lower() not in _NOT_VIDEO and path != self._export:
                by_stem.setdefault(path.stem.casefold(), []).append(path.name)
        return by_stem


def paths_of(url: str) -> tuple[str, str]:
    """Some tools escape the path in a `file:` URL, and some do not."""
    path = re.sub(r"^file:(?://(?=/))?(?:/(?=\w:))?", "", url)
    return unquote(path), path
