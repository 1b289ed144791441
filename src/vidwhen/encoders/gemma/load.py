"""Finding a prepared tower, and downloading and preparing it on first need."""

import threading
from functools import lru_cache, partial
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.encoders.gemma.picture import PictureTower
from vidwhen.encoders.gemma.sound import SoundTower
from vidwhen.encoders.gemma.source import GEMMA
from vidwhen.encoders.gemma.text import TextTower
from vidwhen.runtime.download import find_source
from vidwhen.runtime.integrity import is_intact
from vidwhen.runtime.prepared import prepare_once, prepared_folder

FORMAT = 2
"""Raise this when what is prepared changes."""

_SIZES = "takes 1.5 GB to download, and up to 0.4 GB more for each of text, sound and pictures."

_loading = threading.RLock()  # or each thread would load a copy of its own


def tower_folder(tower: str) -> Path:
    """Where the prepared form of "text", "sound" or "picture" is, or will be."""
    folder = prepared_folder("encoders", find_source(None, GEMMA), FORMAT)
    return folder.with_name(f"{folder.name}-{tower}")


def is_prepared(tower: str) -> bool:
    return all(is_intact(tower_folder(part)) for part in ("text", tower))


def load_text_tower(progress: Progress = silent) -> TextTower:
    with _loading:
        return _open_text(_prepared("text", progress))


def load_sound_tower(progress: Progress = silent) -> SoundTower:
    with _loading:
        text = load_text_tower(progress)
        return _open_sound(_prepared("sound", progress), text)


def load_picture_tower(progress: Progress = silent) -> PictureTower:
    with _loading:
        text = load_text_tower(progress)
        return _open_picture(_prepared("picture", progress), text)


def _prepared(tower: str, progress: Progress) -> Path:
    if not is_intact(folder := tower_folder(tower)):
        from vidwhen.encoders.gemma import prepare as towers  # slow to import

        for opened in (_open_sound, _open_picture):
            opened.cache_clear()  # lets go of the damaged files
        if tower == "text":
            _open_text.cache_clear()
        prepare = partial(getattr(towers, f"prepare_{tower}"), progress=progress)
        source = find_source(None, GEMMA)
        try:
            prepare_once(folder, source, prepare, progress)
        except VidwhenError as error:
            if source.name != GEMMA.default:
                raise
            raise VidwhenError(f"{error} {source.name} {_SIZES}") from error
    return folder


_open_text, _open_sound = lru_cache(1)(TextTower), lru_cache(1)(SoundTower)
_open_picture = lru_cache(1)(PictureTower)
