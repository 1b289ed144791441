"""Pointing a timeline that was made from proxies at the files that they stand for."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.media.kinds import (
    has_only_sound,
    has_proxy_ending,
    is_recording,
    original_stems,
    plain_stem,
)
from vidwhen.media.probe import probe_recording
from vidwhen.media.source import MediaSource, read_source, read_undecodable

_SAME_LENGTH_SECONDS = 1


class Originals:
    """The camera files in a folder, to be paired with their proxies."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._by_stem = folder, defaultdict[str, list[Path]](list)
        for parent, _, names in os.walk(folder.absolute()):
            for name in sorted(filter(is_recording, names)):
                if not has_proxy_ending(name):
                    self._by_stem[plain_stem(name)].append(Path(parent, name))

    def of_each(self, proxies: Iterable[MediaSource]) -> dict[MediaSource, MediaSource]:
        paths = {proxy: self._find(proxy) for proxy in dict.fromkeys(proxies)}
        if missing := [proxy.path.name for proxy, path in paths.items() if path is None]:
            raise VidwhenError(
                f"{self._folder}: has no original of {', '.join(missing)}. Each needs the same "
                "name with any ending, or the name that the camera gave it."
            )
        return {proxy: self._read(path, proxy) for proxy, path in paths.items() if path}

    def _read(self, path: Path, proxy: MediaSource) -> MediaSource:
        if path == proxy.path:
            return proxy
        try:
            original = read_source(path)
        except VidwhenError:
            if described := read_undecodable(path, proxy):
                return described
            warn(f"{path}: cannot be decoded, so its rate and timecode are its proxy's.")
            return replace(proxy, path=path)
        if not _may_be_as_long(path, proxy):
            raise VidwhenError(
                f"{path}: is not as long as {proxy.path.name}, so it is not its original. "
                "Name the folder that holds that."
            )
        return original

    def _find(self, proxy: MediaSource) -> Path | None:
        """By name; then by length, since each card reuses names; then by the nearest folders."""
        stem, *unmarked = original_stems(proxy.path.name)
        options = self._named(unmarked, proxy) or self._named([stem], proxy)
        others = [path for path in options if not _is_same(path, proxy.path)]
        if not options:
            return None
        if len(others) < len(options):  # a file among the originals may itself be one
            size = proxy.path.stat().st_size
            others = [p for p in others if _size(p) > size and _may_be_as_long(p, proxy)]
            if not others:
                return None if unmarked else proxy.path
        if len(others) > 1:
            others = [path for path in others if _may_be_as_long(path, proxy)] or others
        folders = set(proxy.path.parent.parts)
        shared = [len(folders.intersection(path.parent.parts)) for path in others]
        best = [path for path, count in zip(others, shared, strict=True) if count == max(shared)]
        if len(best) > 1:
            raise VidwhenError(
                f"{proxy.path.name}: could stand for {best[0]} or {best[1]}. "
                "Name a narrower folder."
            )
        return best[0]

    def _named(self, stems: list[str], proxy: MediaSource) -> list[Path]:
        paths = (path for stem in stems for path in self._by_stem[stem])
        return [path for path in paths if has_only_sound(path.name) != proxy.info.has_picture]


def _is_same(path: Path, other: Path) -> bool:
    return path.exists() and path.samefile(other)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _may_be_as_long(path: Path, proxy: MediaSource) -> bool:
    try:
        return abs(probe_recording(path).duration - proxy.info.duration) <= _SAME_LENGTH_SECONDS
    except VidwhenError:
        return True  # camera RAW
