"""What people keep with a camera: its lines and zones, what to count, and their corrections.

A camera is one video, or a folder of one camera's files. Like a list, all this is a file in the
library's folder, so that it outlasts damage to the database.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write
from vidwhen.core.text_files import JSON_FAULTS, read_text
from vidwhen.core.video import Recording
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import LibraryError, Store, sole_writer

FORMAT = 1
MAX_SHAPES = 50  # as many as a count takes
MAX_CORRECTIONS = 100_000  # in all of a library's cameras

Camera = Recording | Path
Fields = dict[str, Any]

_MAX_BYTES = 256 << 20
_SETTINGS: Fields = {"shapes": {}, "texts": [], "every": "", "one_of": []}
_CORRECTIONS = ("corrections", "names")  # each names its video, so it holds in any camera


class CameraStore:
    """A change names the items that it is about, so two editors never undo each other."""

    def __init__(self, store: Store) -> None:
        self._store, self._catalogue = store, Catalogue(store)
        self._path = store.folder / "cameras.json"

    def version(self) -> int:
        """Changes whenever a camera does."""
        with self._turn():
            status = self._path.stat() if self._path.exists() else None
            return hash((status.st_ino, status.st_size, status.st_mtime_ns)) if status else 0

    def get(self, camera: Camera) -> Fields:
        """One with no settings yet has those of the nearest folder round it: `inherited_from`."""
        with self._turn():
            return self._described(self._read(), camera)

    def corrections(self, part: str, within: Path | None) -> list[Fields]:
        """Those of things ("corrections") or of events ("names"), in a file or folder, or all."""
        if not self._path.exists():
            return []
        with self._turn():
            kept = list(self._read()[part].values())
        videos = set(self._catalogue.digests_within(Scope(str(within) if within else None)))
        return [item for item in kept if item["id"] in videos]

    def change(self, camera: Camera, change: Fields) -> Fields:
        """Shapes and corrections are changed by key, and None removes one."""
        if self._store.read_only:
            raise LibraryError(f"{self._store.folder}: the library is read-only.")
        with self._turn():
            kept = self._read()
            for part in _CORRECTIONS:
                kept[part] = _merged(kept[part], change.get(part, {}), MAX_CORRECTIONS, part)
            if changed := {name: change[name] for name in _SETTINGS if name in change}:
                before = self._described(kept, camera)
                shapes = _merged(before["shapes"], change.get("shapes", {}), MAX_SHAPES, "shapes")
                settings = {name: before[name] for name in _SETTINGS} | changed | {"shapes": shapes}
                kept["cameras"][_key(camera)] = settings | self._landmark(camera)
            with atomic_write(self._path) as file:
                file.write(json.dumps(kept, indent=1).encode())
            return self._described(kept, camera)

    def _described(self, kept: Fields, camera: Camera) -> Fields:
        path = camera if isinstance(camera, Path) else Path(camera.path)
        keys = (_key(camera), *map(str, path.parents))
        owner = next((key for key in keys if key in kept["cameras"]), None)
        settings = _SETTINGS | kept["cameras"].get(owner, {})
        videos = (
            set(self._catalogue.digests_within(Scope(str(camera))))
            if isinstance(camera, Path)
            else {camera.digest}
        )
        corrections = {
            part: {key: item for key, item in kept[part].items() if item["id"] in videos}
            for part in _CORRECTIONS
        }
        inherited = {"inherited_from": None if owner == keys[0] else owner}
        return {name: settings[name] for name in _SETTINGS} | corrections | inherited

    def _landmark(self, camera: Camera) -> Fields:
        """A folder is found again, after a renaming, by a video that it holds."""
        if isinstance(camera, Path):
            for digest in self._catalogue.digests_within(Scope(str(camera)))[:1]:
                if recording := self._catalogue.recording(digest, str(camera)):
                    depth = len(Path(recording.path).parts) - len(camera.parts)
                    return {"landmark": {"id": digest, "depth": depth}}
        return {}

    def _followed(self, cameras: dict[str, Fields]) -> dict[str, Fields]:
        for key, settings in list(cameras.items()):
            if (landmark := settings.get("landmark")) and not os.path.isdir(key):
                recording = self._catalogue.recording(landmark["id"])
                above = Path(recording.path).parents if recording else ()
                if 0 < landmark["depth"] <= len(above):
                    now = str(above[landmark["depth"] - 1])
                    if now not in cameras:
                        cameras[now] = cameras.pop(key)
        return cameras

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Readers take turns too, because Windows cannot replace a file that is open."""
        folder = self._store.folder
        with nullcontext() if self._store.read_only else sole_writer(folder, name="cameras.lock"):
            yield

    def _read(self) -> Fields:
        if not self._path.exists():
            return {"vidwhen_cameras": FORMAT, "cameras": {}} | {part: {} for part in _CORRECTIONS}
        try:
            kept: Fields = json.loads(read_text(self._path, _MAX_BYTES))
            if kept["vidwhen_cameras"] > FORMAT:
                raise VidwhenError(f"{self._path}: is from a newer vidwhen. Upgrade to open it.")
            if not all(item["id"] for part in _CORRECTIONS for item in kept[part].values()):
                raise ValueError("a correction names no video")
            return kept | {"cameras": self._followed(kept["cameras"])}
        except JSON_FAULTS as error:
            raise VidwhenError(
                f"{self._path}: the lines, zones and corrections are damaged. Restore this file, "
                "or move it away to begin again."
            ) from error


def _key(camera: Camera) -> str:
    return str(camera) if isinstance(camera, Path) else camera.digest


def _merged(items: Fields, changes: Fields, most: int, noun: str) -> Fields:
    merged = {key: item for key, item in (items | changes).items() if item}
    if len(merged) > most:
        raise VidwhenError(f"There can be at most {most:,} {noun}. Remove some.")
    return merged
