"""Pointing a timeline that was made from proxies at the files that they stand for."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.media.kinds import has_only_sound, is_recording
from vidwhen.media.source import MediaSource, read_source

_PROXY_MARK = re.compile(r"[ _.-]*(proxy|prox|lowres|lrv)$")


class Originals:
    def __init__(self, folder: Path) -> None:
        self._folder, self._by_stem = folder, defaultdict[str, list[Path]](list)
        for parent, _, names in os.walk(folder):
            for name in filter(is_recording, names):
                self._by_stem[_stem(Path(name))].append(Path(parent, name))

    def of(self, proxy: MediaSource) -> MediaSource:
        """By name, less its ending and a mark such as `_Proxy`; then by the nearest folders."""
        stem = _stem(proxy.path)
        options = [
            path
            for own in dict.fromkeys([stem, _PROXY_MARK.sub("", stem)])
            for path in self._by_stem[own]
            if path != proxy.path and has_only_sound(path.name) != proxy.info.has_picture
        ]
        if not options:
            raise VidwhenError(
                f"{self._folder}: has no original of {proxy.path.name}. "
                "It needs the same name, with any ending."
            )
        folders = set(proxy.path.parent.parts)
        shared = [len(folders.intersection(path.parent.parts)) for path in options]
        best = [path for path, own in zip(options, shared, strict=True) if own == max(shared)]
        if len(best) > 1:
            raise VidwhenError(
                f"{proxy.path.name}: could stand for {best[0]} or {best[1]}. "
                "Name a narrower folder."
            )
        try:
            original = read_source(best[0])
        except VidwhenError:
            warn(f"{best[0]}: cannot be decoded, so its rate and timecode are its proxy's.")
            return replace(proxy, path=best[0])
        if abs(original.info.duration - proxy.info.duration) > 1:
            warn(f"{best[0]}: is not as long as its proxy, so the times may not carry over.")
        return original


def _stem(path: Path) -> str:
    return unicodedata.normalize("NFC", path.stem).casefold()
