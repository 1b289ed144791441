"""Named lists of moments to export.

Each is a small file in the library's folder, so that it outlasts damage to the database.
"""

import json
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vidwhen.core.boxes import Box
from vidwhen.core.errors import NotInLibrary, VidwhenError, warn, write_error
from vidwhen.core.files import atomic_write, caseless
from vidwhen.core.sentence import printable, quote
from vidwhen.core.spans import Moment, Span, iou
from vidwhen.core.start import later
from vidwhen.core.text_files import JSON_FAULTS, read_text
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.core.video import Recording
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.store import LibraryError, Store, sole_writer

FORMAT = 1
MAX_LISTS, MAX_ENTRIES, MAX_NAME_CHARACTERS = 500, 1000, 200

_FILES = "[!.]*.json"
_MAX_BYTES = 256 << 20  # a full list of the longest sentences and quotes
_SLACK_SECONDS = 0.1
_SAME_IOU, _MERGED_IOU = 0.9999, 0.5
_REQUIRED = ("id", "video", "start", "end", "score", "matched", "quote")
# What a search said of a moment, each with its reader. Its time of day is always looked up.
_OPTIONAL: dict[str, Callable[[Any], Any]] = {
    "min_score": float,
    "speaker": str,
    "track": int,
    "box": lambda sides: Box(*map(float, sides)),
    **dict.fromkeys(("verified", "rough", "continues"), bool),
    **dict.fromkeys(("shows", "lacks"), lambda names: tuple(map(str, names))),
}


@dataclass(frozen=True)
class ListEntry:
    """A moment in a list, and the sentence that found it. Its `key` never changes."""

    key: str
    text: str
    moment: Moment

    def to_json(self) -> dict[str, Any]:
        names = (*_REQUIRED, *_OPTIONAL)
        return {"key": self.key, "text": self.text} | {n: getattr(self.moment, n) for n in names}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "ListEntry":
        start, end, score = (float(fields[name]) for name in ("start", "end", "score"))
        if not (0 <= start < end <= MAX_SECONDS and 0 <= score <= 1):
            raise ValueError("a time or a score is out of range")
        said = None if fields["quote"] is None else str(fields["quote"])
        about = (str(fields["video"]), start, end, score, str(fields["matched"]), said)
        rest = {n: read(fields[n]) for n, read in _OPTIONAL.items() if fields.get(n) is not None}
        moment = Moment(*about, id=str(fields["id"]), **rest)
        return cls(str(fields["key"]), str(fields["text"]), moment)


@dataclass
class NamedList:
    """Entries in the order of their export. `key` names its file, and outlasts a renaming."""

    key: str
    name: str
    entries: list[ListEntry]

    def place_of(self, key: str) -> int:
        for place, entry in enumerate(self.entries):
            if entry.key == key:
                return place
        raise NotInLibrary(f"That moment has been removed from {quote(self.name)}. Add it again.")


class ListStore:
    """Each change names the entries that it is about, so two editors never undo each other."""

    def __init__(self, store: Store) -> None:
        self._store, self._root = store, store.folder / "lists"

    def all(self) -> list[NamedList]:
        """By name, and as they were stored. One that cannot be read is named in a warning."""
        with self._turn():
            return self._all()

    def get(self, key: str) -> NamedList:
        with self._turn():
            return self.located(self._read(key))

    def located(self, stored: NamedList) -> NamedList:
        """With its videos where they are now."""
        catalogue = Catalogue(self._store)
        ids = {entry.moment.id for entry in stored.entries}
        found = {id: catalogue.recording(str(id)) for id in ids}
        entries = [replace(e, moment=as_now(e.moment, found[e.moment.id])) for e in stored.entries]
        return replace(stored, entries=entries)

    def version(self) -> int:
        """Changes whenever a list does."""
        with self._turn():
            files = (path.stat() for path in sorted(self._root.glob(_FILES)))
            return hash(tuple((file.st_ino, file.st_size, file.st_mtime_ns) for file in files))

    def create(self, name: str) -> NamedList:
        with self._turn(writing=True):
            if len(others := self._all()) >= MAX_LISTS:
                raise VidwhenError(f"A library holds at most {MAX_LISTS} lists. Delete some.")
            self._write(made := NamedList(_new_key(), _free_name(name, others), []))
        return made

    def rename(self, key: str, name: str) -> None:
        with self._changing(key) as changed:
            changed.name = _free_name(name, [other for other in self._all() if other.key != key])

    def delete(self, key: str) -> None:
        with self._turn(writing=True):
            try:
                self._path(key).unlink(missing_ok=True)
            except OSError as error:
                raise write_error(self._path(key), error) from error

    def add(
        self,
        key: str,
        moments: Sequence[tuple[str, Moment]],
        place: int | None,
        *,
        merge: bool = False,
    ) -> None:
        """At the end, unless there is a `place`. What the list has already is not added again.

        With `merge`, that includes a moment that it has with other ends.
        """
        added = [ListEntry(_new_key(), text, self._checked(moment)) for text, moment in moments]
        with self._changing(key) as changed:
            added = _new(added, changed.entries, _MERGED_IOU if merge else _SAME_IOU)
            if len(changed.entries) + len(added) > MAX_ENTRIES:
                raise VidwhenError(f"A list holds at most {MAX_ENTRIES:,} moments. Begin another.")
            place = len(changed.entries) if place is None else place
            changed.entries[place:place] = added

    def trim(self, key: str, entry: str, span: Span) -> None:
        with self._changing(key) as changed:
            old = changed.entries[place := changed.place_of(entry)]
            moment = self._checked(replace(old.moment, start=span[0], end=span[1], box=None))
            changed.entries[place] = replace(old, moment=moment)

    def move(self, key: str, entry: str, place: int) -> None:
        with self._changing(key) as changed:
            changed.entries.insert(place, changed.entries.pop(changed.place_of(entry)))

    def remove(self, key: str, entries: Sequence[str]) -> None:
        unwanted = set(entries)
        with self._changing(key) as changed:
            changed.entries = [entry for entry in changed.entries if entry.key not in unwanted]

    def _checked(self, moment: Moment) -> Moment:
        """A video that has left the library is still taken, so that a removal can be undone."""
        known = Catalogue(self._store).recording(str(moment.id))
        if not (known or moment.video):
            raise NotInLibrary("That video is not in the library.")
        path, duration = (known.path, known.info.duration) if known else (moment.video, MAX_SECONDS)
        if not moment.start < min(moment.end, duration) or moment.end > duration + _SLACK_SECONDS:
            raise VidwhenError(f"{path}: has no moment from {moment.start:g} to {moment.end:g} s.")
        return replace(moment, video=path, end=min(moment.end, duration))

    @contextmanager
    def _turn(self, *, writing: bool = False) -> Iterator[None]:
        """Readers take turns too, because Windows cannot replace a file that is open."""
        folder, read_only = self._store.folder, self._store.read_only
        if read_only and writing:
            raise LibraryError(f"{folder}: the library is read-only, so lists cannot be changed.")
        with nullcontext() if read_only else sole_writer(folder, name="lists.lock"):
            yield

    @contextmanager
    def _changing(self, key: str) -> Iterator[NamedList]:
        with self._turn(writing=True):
            yield (changed := self._read(key))
            self._write(changed)

    def _all(self) -> list[NamedList]:
        lists = []
        for path in self._root.glob(_FILES):
            try:
                lists.append(self._read(path.stem))
            except VidwhenError as error:
                warn(str(error))
        return sorted(lists, key=lambda named: (caseless(named.name), named.key))

    def _path(self, key: str) -> Path:
        return self._root / f"{key}.json"

    def _read(self, key: str) -> NamedList:
        if not (path := self._path(key)).is_file():
            raise NotInLibrary("That list has been deleted.")
        try:
            fields = json.loads(read_text(path, _MAX_BYTES))
            if fields["vidwhen_list"] > FORMAT:
                raise VidwhenError(f"{path}: is a list from a newer vidwhen. Upgrade to open it.")
            entries = list(map(ListEntry.from_json, fields["entries"]))
            return NamedList(key, str(fields["name"]), entries)
        except JSON_FAULTS as error:
            raise VidwhenError(
                f"{path}: this list is damaged. Restore it, or delete it."
            ) from error

    def _write(self, changed: NamedList) -> None:
        entries = [entry.to_json() for entry in changed.entries]
        fields = {"vidwhen_list": FORMAT, "name": changed.name, "entries": entries}
        with atomic_write(self._path(changed.key), make_folder=True) as file:
            file.write(json.dumps(fields, indent=1).encode())


def as_now(moment: Moment, recording: Recording | None) -> Moment:
    """With its video where it is now, and its time of day. None stands for one that has left."""
    if not recording:
        return replace(moment, missing=True)
    return replace(
        moment,
        video=recording.path,
        missing=recording.missing,
        recorded_at=later(recording.recorded_at, moment.start),
        recorded_source=recording.recorded_source,
    )


def _new(offered: list[ListEntry], held: list[ListEntry], least_iou: float) -> list[ListEntry]:
    """An entry stands for one offered moment at most, since two things may pass together."""
    spans = defaultdict[tuple[str | None, str], list[Span]](list)
    for entry in held:
        spans[entry.moment.id, entry.text].append((entry.moment.start, entry.moment.end))
    fresh = []
    for entry in offered:
        alike = spans[entry.moment.id, entry.text]
        overlaps = iou((entry.moment.start, entry.moment.end), alike) if alike else None
        if overlaps is not None and overlaps.max() >= least_iou:
            del alike[overlaps.argmax()]
        else:
            fresh.append(entry)
    return fresh


def _new_key() -> str:
    return secrets.token_hex(8)


def _free_name(name: str, others: Sequence[NamedList]) -> str:
    name = printable(" ".join(name.split()))
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise VidwhenError(f"A list needs a name of 1 to {MAX_NAME_CHARACTERS} characters.")
    if caseless(name) in {caseless(other.name) for other in others}:
        raise VidwhenError(f"There is already a list called {quote(name)}. Choose another name.")
    return name
