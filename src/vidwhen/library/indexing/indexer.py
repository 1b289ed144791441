"""One pass of indexing: work out what is new, have workers read it, and commit it as it comes."""

import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vidwhen.core.errors import VidwhenError, failures_json, warn
from vidwhen.core.files import as_on_disk
from vidwhen.core.progress import Advance, Progress
from vidwhen.core.text_files import text_encoding
from vidwhen.core.video import VideoInfo, chunk_numbers
from vidwhen.encoders.base import EncoderInfo
from vidwhen.features.cache import FeatureCache, note_still
from vidwhen.features.quality import Quality, quality_named
from vidwhen.features.spec import FeatureSpec
from vidwhen.library.db import holdings
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.moves import UPLOADS
from vidwhen.library.db.store import LibraryError, Store
from vidwhen.library.encoder import encoder_of
from vidwhen.library.indexing import tasks, tracks
from vidwhen.library.indexing.options import IndexOptions
from vidwhen.library.indexing.scan import Entry, Scan, scan
from vidwhen.library.indexing.steps import STEPS, Job, Run
from vidwhen.library.speech import embed_speech
from vidwhen.media.damage import warn_of_damage
from vidwhen.media.fingerprint import FileFingerprint, is_large
from vidwhen.media.unsearched import warn_of_unsearched
from vidwhen.runtime.cluster import WorkerLost, connect
from vidwhen.runtime.executors import Executor, ProcessExecutor, RayExecutor, result_of, run_task
from vidwhen.runtime.tasks import UnexpectedError
from vidwhen.speech.cues import within
from vidwhen.speech.subtitles import read_sidecars

DROPPED_SUBTITLES = "subtitles"
"""In a library: those that were dropped on the page for a user's video, by that video's digest."""

_POLL_SECONDS = 0.25


@dataclass
class IndexReport:
    """What one pass did. Its fields are the keys of `index --json`."""

    indexed: int = 0
    unchanged: int = 0
    """With those that were only moved, renamed or copied."""
    frames_encoded: int = 0
    failed: list[dict[str, str]] = field(default_factory=list)
    ignored: int = 0
    passed_over: dict[str, int] = field(default_factory=dict)
    """Those that were ignored, by the keys of `scan.REASONS`."""


def index(
    store: Store,
    roots: Sequence[Path],
    options: IndexOptions,
    progress: Progress,
    ready: Callable[[Entry], bool] = lambda entry: True,
) -> IndexReport:
    """A file that is not `ready` is left for a later pass."""
    roots = [Path(as_on_disk(str(root))) for root in roots]
    found, catalogue = _scan(store, roots), Catalogue(store)

    def load_encoder() -> EncoderInfo:
        encoder = encoder_of(store, options.encoder, progress, adopt=True).info
        # By its address, so that a worker loads the same revision.
        return replace(encoder, name=options.encoder or store.setting("encoder"))

    run = Run(store, options, load_encoder)
    failed = failures_json(found.failed)
    with text_encoding(options.encoding), store.sole_writer(progress):
        with store.reading():
            outdated = Embeddings(store).outdated() if options.refresh else set()
            stale = [
                entry
                for entry in found.entries.values()
                if not (digest := catalogue.current_digest(entry, options.quality))
                or digest in outdated
                or any(step.is_due(run, digest) for step in STEPS)
                or tracks.needs_tracks(run, digest)
            ]
        report = IndexReport(unchanged=len(found.entries) - len(stale), failed=failed)
        report.ignored, report.passed_over = found.ignored, dict(found.passed_over)
        todo = list(filter(ready, stale))
        catalogue.begin(roots, todo)
        if todo:
            options.reading.prepare(progress)
            encoder = run.encoder  # before a cluster is started for it
            with _executor(options.ray) as executor:
                _Pass(run, encoder, executor, report).run(todo, progress)
        embed_speech(store, progress)
        store.write_shards()
    report.failed.sort(key=lambda failure: failure["video"])
    return report


def _scan(store: Store, roots: Sequence[Path]) -> Scan:
    found = scan(roots, set(holdings.left_out(store)), avoid=[store.folder / UPLOADS])
    for folder in (store.folder / DROPPED_SUBTITLES).glob("*"):
        for path in found.entries.keys() & holdings.paths_of(store, folder.name):
            found.entries[path] = found.entries[path].with_sidecars(sorted(folder.glob("[!.]*")))
    return found


@contextmanager
def _executor(address: str | None) -> Iterator[Executor]:
    if address is None:
        yield ProcessExecutor()
    else:
        with connect(address) as cluster:
            yield RayExecutor(cluster)


class _Work(NamedTuple):
    """`do` advances by shares. It says whether anything had to be learnt, or what is left to do."""

    entry: Entry
    amount: float
    do: Callable[[Advance], "bool | _Work"]


class _Pass:
    def __init__(
        self, run: Run, encoder: EncoderInfo, executor: Executor, report: IndexReport
    ) -> None:
        store, options = run.store, run.options
        self._store, self._catalogue, self._embeddings = store, Catalogue(store), Embeddings(store)
        self._executor, self._report = executor, report
        self._run, self._options, self._encoder = run, options, encoder
        if not store.setting("quality"):
            store.set("quality", quality_named(options.quality).name)
        self._lock = threading.Lock()
        self._by_content: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._to_track: list[_Work] = []

    def run(self, entries: list[Entry], progress: Progress) -> None:
        """Tracks come last: only the stored picture tells whether a video is worth their time."""
        pool = ThreadPoolExecutor(self._executor.concurrency)
        try:
            # Bytes are known before any file is opened.
            reading = [_Work(each, each.size, partial(self._index, each)) for each in entries]
            self._round(pool, "Indexing", reading, progress)
            if self._to_track:
                self._round(pool, "Following things in", self._to_track, progress)
        finally:
            self._executor.stop()
            pool.shutdown()

    def _round(
        self, pool: ThreadPoolExecutor, doing: str, works: list[_Work], progress: Progress
    ) -> None:
        label = f"{doing} {len(works)} file{'s' * (len(works) > 1)}"
        waiting, running = iter(works), set[Future[None]]()
        with progress(label, sum(work.amount for work in works) or 1) as advance:
            while True:
                for work in itertools.islice(waiting, self._executor.concurrency - len(running)):
                    running.add(pool.submit(copy_context().run, self._attempt, work, advance))
                if not running:
                    break
                done, running = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
                for job in done:
                    job.result()
                advance(0)

    def _attempt(self, work: _Work, advance: Advance) -> None:
        entry, left = work.entry, work.amount

        def advance_by(share: float) -> None:
            nonlocal left
            with self._lock:
                amount = min(share * work.amount, left)
                left -= amount
                advance(amount)

        try:
            outcome = work.do(advance_by)
        except (LibraryError, CancelledError):
            raise
        except (VidwhenError, UnexpectedError) as error:
            message = str(error)
            if isinstance(error, WorkerLost):
                message = f"{entry.path}: {error}"
            elif isinstance(error, UnexpectedError):
                message = f"{entry.path}: could not be read ({error}). Export it again."
            self._report.failed.append({"video": entry.path, "error": message})
            self._catalogue.settle(entry, message)
        else:
            if isinstance(outcome, _Work):
                self._to_track.append(outcome)
            else:
                with self._lock:
                    self._report.indexed += outcome
                    self._report.unchanged += not outcome
                self._catalogue.settle(entry, None)
        advance_by(1)

    def _index(self, entry: Entry, advance_by: Advance) -> bool | _Work:
        path, stamp, catalogue = Path(entry.path), (entry.size, entry.modified), self._catalogue
        digest = catalogue.recognise(entry)
        probed = None if digest else self._probe(entry, advance_by)
        digest = probed.digest if probed else str(digest)
        fingerprint = FileFingerprint(path, digest, stamp)
        with self._by_content[digest]:  # so that two copies are not both encoded
            known, outdated = catalogue.info(digest), catalogue.is_outdated(digest)
            if outdated and not probed:
                probed = result_of(self._executor, tasks.probe, (path, stamp, digest))
            info = probed.info if probed and (outdated or not known) else known
            assert info
            sidecars = read_sidecars(entry.sidecars, info.duration)
            with self._store.writing():
                resubtitled = catalogue.has_other_sidecars(entry)
                if probed and info is not known:
                    inside = within(probed.subtitles, 0, info.duration)
                    catalogue.set_recording(digest, info, probed.stamps, inside)
                catalogue.add_file(entry, digest, within(sidecars, 0, info.duration))
                longer = bool(known and info.duration > known.duration)
                spec = self._spec_for(digest, self._options.refresh or longer)
                encoding = self._embeddings.begin(digest, spec)
            due = [step for step in STEPS if step.is_due(self._run, digest)]
            seconds = info.duration * max(info.has_picture + len(due), 1)

            def advance(amount: float) -> None:
                advance_by(amount / seconds)

            if probed and probed.frames_encoded is not None:
                encoded = self._encode(fingerprint, info, encoding, spec, lambda _: None)
                FeatureCache(digest, self._encoder, self._new_quality()).clear()
            else:
                encoded = self._encode(fingerprint, info, encoding, spec, advance)
            job = Job(fingerprint, info, self._executor, advance)
            learnt = [step.do(self._run, job) for step in due]
            has_words = self._options.speech or sidecars or (probed and probed.subtitles)
            if not (known or info.has_picture or has_words or self._options.sounds):
                warn(f"{path}: has only sound. Index it with --speech or --sounds to search it.")
            changed = known is None or encoded or resubtitled or any(learnt)
            run = self._run
            if tracks.needs_tracks(run, digest) and tracks.is_worth_tracking(run, digest, info):
                return _Work(entry, info.duration, partial(self._track, fingerprint, info, changed))
            return changed

    def _track(
        self, file: FileFingerprint, info: VideoInfo, changed: bool, advance_by: Advance
    ) -> bool:
        job = Job(file, info, self._executor, lambda seconds: advance_by(seconds / info.duration))
        with self._by_content[file.digest]:
            return tracks.index_tracks(self._run, job) or changed

    def _probe(self, entry: Entry, advance_by: Advance) -> tasks.Probed:
        """A large video that cannot be a known one is encoded in the same reading."""
        call, seen = (Path(entry.path), (entry.size, entry.modified)), list[tasks.Probed]()
        # A cluster shares a video out among its nodes, which takes the digest first.
        if is_large(entry.size) and self._options.ray is None:
            with self._by_content[str(entry.size)]:  # so that a copy waits, and is then known
                if not self._catalogue.may_hold_copy(entry):
                    spec = FeatureSpec.of(self._encoder, self._new_quality())
                    tasks_sharing = 1 + sum(step.is_due(self._run, "") for step in STEPS)
                    run_task(
                        self._executor,
                        tasks.read_once,
                        [(*call, spec)],
                        seen.append,
                        lambda share: advance_by(share / tasks_sharing),
                    )
        probed = seen[0] if seen else result_of(self._executor, tasks.probe, (*call, None))
        with self._lock:
            self._report.frames_encoded += probed.frames_encoded or 0
        return probed

    def _new_quality(self) -> Quality:
        return quality_named(self._options.quality or self._store.setting("quality"))

    def _spec_for(self, digest: str, refresh: bool) -> FeatureSpec:
        """A finished encoding stays, even if it is outdated, unless the user asks for another."""
        stored, asked = self._embeddings.searched(digest), self._options.quality
        name = stored and stored.spec.quality and stored.spec.quality.name
        if stored and stored.complete and asked in (None, name) and not refresh:
            return stored.spec
        quality = quality_named(asked or name or self._store.setting("quality"))
        return FeatureSpec.of(self._encoder, quality)

    def _encode(
        self,
        fingerprint: FileFingerprint,
        info: VideoInfo,
        encoding: int,
        spec: FeatureSpec,
        advance: Advance,
    ) -> bool:
        damage = self._embeddings.damage_by_chunk(encoding)
        every = chunk_numbers(0, info.duration) if info.has_picture else range(0)
        # An outdated encoding cannot be added to.
        missing = [number for number in every if number not in damage and not spec.is_outdated]
        advance(info.duration * len(damage) / max(len(every), 1))

        def keep(encoded: tasks.Encoded) -> None:
            self._embeddings.add(encoding, encoded.number, encoded.chunk)
            if encoded.chunk.still:
                note_still(fingerprint.digest, encoded.number)
            damage[encoded.number] = encoded.chunk.damage
            with self._lock:
                self._report.frames_encoded += encoded.fresh * len(encoded.chunk.features.times)

        size = self._executor.chunks_per_task
        shares = [missing[first : first + size] for first in range(0, len(missing), size)]
        calls = [(fingerprint, info, share, spec) for share in shares]
        run_task(self._executor, tasks.encode, calls, keep, advance)
        self._embeddings.finish(fingerprint.digest, encoding)
        if missing:
            warn_of_damage(fingerprint.path, info, list(itertools.chain(*damage.values())))
            warn_of_unsearched(fingerprint.path, fingerprint.digest)
        return bool(missing)
