"""The recordings that a library knows, and the files that hold them."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from vidwhen.core.files import as_on_disk
from vidwhen.core.start import Start
from vidwhen.core.video import Recording, VideoInfo
from vidwhen.library.db import given_starts
from vidwhen.library.db.embeddings import PICTURE
from vidwhen.library.db.moves import volume_of
from vidwhen.library.db.presence import COLUMNS, StoredFile, is_there, sample_of
from vidwhen.library.db.scope import Scope, path_spellings, under
from vidwhen.library.db.store import Store
from vidwhen.library.db.transcripts import store_cues
from vidwhen.library.indexing.scan import Entry
from vidwhen.media.time_of_day import Stamps, choose_start
from vidwhen.speech.cues import Cue
from vidwhen.speech.folding import spaced

OUTDATED = (
    "SELECT digest FROM files LEFT JOIN outdated_files USING (path) "
    "GROUP BY digest HAVING count(*) = count(outdated_files.path)"
)


class Catalogue:
    """Copies of a file are one recording."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def recording(self, digest: str, folder: str | None = None) -> Recording | None:
        """With `folder`, only copies in it count."""
        condition, values = under(folder) if folder else ("1", [])
        copies = self._store.rows(
            "SELECT info, coalesce(given_starts.start, files.start), "
            f"coalesce(source, start_source), {COLUMNS} FROM files JOIN recordings USING (digest) "
            f"LEFT JOIN given_starts USING (digest) WHERE digest = ? AND {condition} "
            "ORDER BY instr(coalesce(files.start, ''), 'T') DESC, files.rowid",  # a timed one first
            *(digest, *values),
        )
        if not copies:
            return None
        present = next((copy for copy in copies if is_there(StoredFile(*copy[3:]))), None)
        timed = [copy for copy in copies if "T" in (copy[1] or "")]
        info, start, source, path, *_ = present or (timed or copies)[-1]
        about = VideoInfo.from_json(json.loads(info))
        began = Start(start, source) if start else None
        return Recording(digest, os.fsdecode(path), not present, about, began)

    def digest_at(self, path: str | os.PathLike[str]) -> str | None:
        """Of the recording that was indexed there, unless another has taken its place."""
        for spelling in path_spellings(path):
            for row in self._store.rows(f"SELECT {COLUMNS} FROM files WHERE path = ?", spelling):
                file = StoredFile(*row)
                return file.digest if is_there(file) or not os.path.exists(file.path) else None
        return None

    def digests(self, name: str, count: int, offset: int) -> list[str]:
        """Of the recordings with `name` in a path, in the order of their paths."""
        wanted, rows = (
            spaced(name),
            self._store.rows("SELECT digest, path FROM files ORDER BY path"),
        )
        named = (digest for digest, path in rows if not name or wanted in spaced(os.fsdecode(path)))
        return list(dict.fromkeys(named))[offset : None if count < 0 else offset + count]

    def digests_within(self, scope: Scope) -> list[str]:
        digests, values = scope.digests(self._store)
        query = f"SELECT digest FROM recordings WHERE digest IN ({digests}) ORDER BY digest"
        return [digest for (digest,) in self._store.rows(query, *values)]

    def undated(self, scope: Scope) -> int:
        """How many recordings its period leaves out because their start is unknown or vague."""
        return len(scope.undecided(self._store))

    def give_start(self, digest: str, start: Start) -> None:
        row = (digest, start.text, start.source)
        self._store.rows(given_starts.INSERT, *row)
        given_starts.append(self._store.folder, [row])

    def has_clock(self, digest: str | None) -> bool:
        """Whether its start has been read from the screen."""
        query = "SELECT 1 FROM given_starts WHERE digest = ? AND source = 'screen'"
        return bool(self._store.value(query, digest))

    def holds(self, folder: str) -> bool:
        condition, values = under(folder)
        return bool(self._store.value(f"SELECT 1 FROM files WHERE {condition} LIMIT 1", *values))

    def is_empty(self) -> bool:
        return not self._store.value("SELECT 1 FROM files LIMIT 1")

    def has_other_sidecars(self, entry: Entry) -> bool:
        query = "SELECT 1 FROM files WHERE path = ? AND sidecars != ?"
        return bool(self._store.value(query, entry.key, entry.sidecar_stamp))

    def is_outdated(self, digest: str) -> bool:
        """Whether only an earlier release has read its metadata and subtitles."""
        return bool(self._store.value(f"{OUTDATED} AND digest = ?", digest))

    def info(self, digest: str) -> VideoInfo | None:
        text = self._store.value("SELECT info FROM recordings WHERE digest = ?", digest)
        return VideoInfo.from_json(json.loads(text)) if text else None

    def recognise(self, entry: Entry) -> str | None:
        """Its content, if it is unchanged or was only moved, so that it need not be read."""
        for inode, *row in self._store.rows(
            f"SELECT inode, {COLUMNS} FROM files WHERE size = ? AND modified = ? "
            "AND (path = ? OR inode = ?)",
            *(entry.size, entry.modified, entry.key, entry.inode),
        ):
            file = StoredFile(*row)
            # Memory cards hand out inodes afresh, so the name must agree as well.
            if (
                os.path.basename(file.path) == os.path.basename(entry.key)
                and (file.path == entry.key or inode != "0")
                and is_there(file._replace(path=entry.key))
            ):
                return file.digest
        return None

    def may_hold_copy(self, entry: Entry) -> bool:
        """Whether it may have the content of a file that is indexed, as far as a glance tells."""
        known = self._store.rows("SELECT DISTINCT sample FROM files WHERE size = ?", entry.size)
        return bool(known) and bool({(None,), (sample_of(entry.key, entry.size),)} & {*known})

    def set_recording(
        self, digest: str, info: VideoInfo, stamps: Stamps, subtitles: list[Cue]
    ) -> None:
        """Adds it, or renews what an earlier release read. That may have stopped short."""
        with self._store.writing() as db:
            if (known := self.info(digest)) and info.duration > known.duration:
                db.execute("DELETE FROM screen_readings WHERE digest = ?", [digest])
                db.execute("UPDATE recordings SET transcriber = NULL WHERE digest = ?", [digest])
            self._store.rows(
                "INSERT INTO recordings (digest, info, duration, stamps) VALUES (?1, ?2, ?3, ?4) "
                "ON CONFLICT (digest) DO UPDATE SET info = ?2, duration = ?3, stamps = ?4",
                *(digest, json.dumps(info.to_json()), info.duration, stamps.to_json()),
            )
            self.renew_starts(digest)
            store_cues(self._store, digest, "inside", None, subtitles)

    def renew_starts(self, digest: str) -> None:
        """Each copy has its own, since a name or a folder can hold it."""
        query = "SELECT path, stamps FROM files JOIN recordings USING (digest) WHERE digest = ?"
        for path, stamps in self._store.rows(query, digest):
            self._set_start(path, stamps)

    def _set_start(self, path: bytes, stamps: str) -> None:
        start = choose_start(Path(os.fsdecode(path)), Stamps.from_json(stamps))
        query = "UPDATE files SET start = ?, start_source = ? WHERE path = ?"
        self._store.rows(query, start and start.text, start and start.source, path)

    def add_file(self, entry: Entry, digest: str, sidecars: list[Cue]) -> None:
        sample, volume = sample_of(entry.key, entry.size), volume_of(entry.path)
        file = StoredFile(entry.key, digest, entry.size, entry.modified, entry.changed, sample)
        with self._store.writing() as db:
            for path, inode in self._store.rows(
                "SELECT path, inode FROM files WHERE digest = ? AND size = ? AND modified = ?",
                *(digest, entry.size, entry.modified),
            ):
                # Where it was moved from, or its path as it was once typed in another case.
                if inode == entry.inode and (
                    not os.path.exists(path) or as_on_disk(os.fsdecode(path)) == entry.path
                ):
                    db.execute("DELETE FROM files WHERE path = ?", [path])
            db.execute("DELETE FROM files WHERE path = ?", [entry.key])
            place = (os.fsencode(entry.root), os.fsencode(volume), entry.sidecar_stamp)
            db.execute(
                f"INSERT INTO files ({COLUMNS}, inode, root, volume, sidecars) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*file, entry.inode, *place),
            )
            query = "SELECT stamps FROM recordings WHERE digest = ?"
            self._set_start(entry.key, self._store.value(query, digest))
            store_cues(self._store, digest, "beside", entry.key, sidecars)

    def transcriber(self, digest: str) -> str | None:
        query = "SELECT transcriber FROM recordings WHERE digest = ?"
        name: str | None = self._store.value(query, digest)
        return name

    def set_transcript(self, digest: str, transcriber: str, cues: list[Cue]) -> None:
        with self._store.writing() as db:
            store_cues(self._store, digest, "heard", None, cues)
            db.execute(
                "UPDATE recordings SET transcriber = ? WHERE digest = ?", (transcriber, digest)
            )

    def current_digest(self, entry: Entry, quality: str | None) -> str | None:
        """Its digest, if it is unchanged and wholly encoded. None asks for no certain quality."""
        digest: str | None = self._store.value(
            "SELECT digest FROM files JOIN encodings USING (digest) "
            "WHERE path = ? AND size = ? AND modified = ? AND changed = ? AND sidecars = ? "
            f"AND complete AND stream = '{PICTURE}' AND quality = coalesce(?, quality) "
            "AND path NOT IN (SELECT path FROM outdated_files)",
            *(entry.key, entry.size, entry.modified, entry.changed, entry.sidecar_stamp, quality),
        )
        return digest

    def begin(self, roots: Sequence[Path], entries: Iterable[Entry]) -> None:
        """Noted before the work, so that `status` shows what a killed run had not reached."""
        with self._store.writing() as db:
            named = ([os.fsencode(root)] for root in roots)
            db.executemany("DELETE FROM left_out WHERE path = ?", named)
            for root in roots if self._store.value("SELECT 1 FROM pending") else ():
                condition, values = under(root)
                db.execute(f"DELETE FROM pending WHERE {condition}", values)
            db.executemany(
                "INSERT OR IGNORE INTO pending (path) VALUES (?)", ([e.key] for e in entries)
            )

    def settle(self, entry: Entry, error: str | None) -> None:
        """Indexing has finished with it, or has failed."""
        with self._store.writing() as db:
            db.execute("DELETE FROM pending WHERE path = ?", [entry.key])
            db.execute("DELETE FROM unreadable WHERE path = ?", [entry.key])
            if error:
                row = (entry.key, os.fsencode(error))
                db.execute("INSERT INTO unreadable (path, error) VALUES (?, ?)", row)
