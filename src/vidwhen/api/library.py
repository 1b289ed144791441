"""The public `Library`."""

import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from vidwhen.api.arguments import (
    AnyPath,
    AnyRegion,
    AnyStart,
    AnyWhen,
    Time,
    as_absolute_path,
    as_count,
    as_encoder,
    as_path,
    as_paths,
    as_period,
    as_query,
    as_ranks,
    as_seconds,
    as_start,
    as_text,
    as_texts,
    clock_order,
)
from vidwhen.api.start import given_start
from vidwhen.api.training import require_training
from vidwhen.api.transcript import as_span
from vidwhen.api.video import Curve
from vidwhen.core.errors import NotInLibrary, VidwhenError, warn
from vidwhen.core.files import absolute, default_library
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import DEFAULT_TOP, MATCH_SCORE, Answer, Label, Moment
from vidwhen.core.video import Recording
from vidwhen.library.db import damage, maintenance
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.labels import LabelStore
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.library.lists import ListStore
from vidwhen.library.models import Model, ModelStore
from vidwhen.speech.cues import Cue

if TYPE_CHECKING:
    from vidwhen.library.search import Searcher

_MAX_CURVE_SECONDS = 4 * 3600
_ONE_START = "--recorded-at is one video's start. Name one file, and no --watch."


def _as_scope(folder: object, since: object, until: object) -> Scope:
    within = as_absolute_path("folder", folder)
    return Scope(str(within) if within else None, as_period(since, until))


class Library:
    """Recordings that are indexed once and searched together. They stay where they are.

    Args:
        folder: Where the library is, or is to be. By default, the one that the commands use.
        encoder: For a new library, another SigLIP checkpoint. For an existing one, the new place
            of its encoder, if that has moved.
        progress: As for `find`.
        create: Make an empty library now, if there is none. Otherwise `index` makes it.

    Its methods raise `VidwhenError`, and may be called from several threads. A recording is named
    by its `id`, which is that of its moments.
    """

    def __init__(
        self,
        folder: AnyPath | None = None,
        *,
        encoder: AnyPath | None = None,
        progress: Progress = silent,
        create: bool = False,
    ) -> None:
        self.folder = as_absolute_path("folder", folder) or default_library()
        self._encoder, self._progress = as_encoder(encoder), progress
        self._opened: Store | None = None
        self._searching: Searcher | None = None
        self._lock = threading.RLock()
        if create:
            self._store(create=True)

    def index(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        quality: str | None = None,
        speech: bool = False,
        ray: str | None = None,
        refresh: bool = False,
        language: str | None = None,
        screen_text: bool = False,
        sounds: bool = False,
        recorded_at: AnyStart | None = None,
        encoding: str | None = None,
    ) -> dict[str, Any]:
        """Add files and folders, or bring them up to date. Returns what `index --json` prints.

        A file that cannot be read is listed under "failed", and the rest go on. With `refresh`,
        videos whose embeddings are outdated are encoded again. `speech`, `language`,
        `screen_text`, `sounds` and `encoding` are as in `vidwhen.find`. So is `recorded_at`, but
        only "screen" can serve more than one file.
        """
        from vidwhen.library.indexing.indexer import index
        from vidwhen.library.indexing.options import IndexOptions

        roots, clock = as_paths("paths", paths), clock_order(recorded_at)
        start = as_start("recorded_at", recorded_at) if clock is None else None
        if start and not (len(roots) == 1 and roots[0].is_file()):
            raise VidwhenError(_ONE_START)
        reading = (language, screen_text, clock, encoding, sounds)
        options = IndexOptions(quality, speech, ray, self._encoder, refresh, *reading)
        report = index(self._store(create=True), roots, options, self._progress)
        if start and not report.failed:
            self.set_recorded_at(roots[0], start)
        return asdict(report)

    def watch(self, paths: AnyPath | Iterable[AnyPath], **options: Any) -> Iterator[dict[str, Any]]:
        """Index files as they arrive, without end. It takes the options of `index`.

        Yields the report of the first pass, and then of each that had news.
        """
        from vidwhen.library.indexing.options import IndexOptions
        from vidwhen.library.indexing.watch import watch

        if (given := options.pop("recorded_at", None)) and clock_order(given) is None:
            raise VidwhenError(_ONE_START)
        chosen = IndexOptions(**options, encoder=self._encoder, clock=clock_order(given))
        roots = as_paths("paths", paths)
        return map(asdict, watch(self._store(create=True), roots, chosen, self._progress))

    def search(
        self,
        text: str | None = None,
        top: int = DEFAULT_TOP,
        *,
        offset: int = 0,
        model: AnyPath | None = None,
        like: AnyPath | Moment | None = None,
        without: str | None = None,
        folder: AnyPath | None = None,
        since: AnyWhen | None = None,
        until: AnyWhen | None = None,
        verify: bool = False,
        all: bool = False,
        min_score: float = MATCH_SCORE,
        region: AnyRegion | None = None,
        quick: bool = False,
    ) -> Answer:
        """The moments that best fit `text`, best first. See each one's `found` and `missing`.

        Args:
            text: What is seen or said.
            top: The most moments to return.
            offset: How many of the best to pass over, for a later page.
            model: A folder that `vidwhen train` made from raw video.
            like: In place of `text`, a picture or a moment to find the like of.
            without: Leave out moments that show or say this.
            folder: Search only this folder, or this file.
            since: Search only what was recorded from this day or time on, as in `vidwhen.find`.
            until: Search only what was recorded up to this time, or to the end of this day.
            verify: As in `vidwhen.find`.
            all: Return every match and no guess, in time order, whatever `top` and `offset` are.
                This goes through all of the footage, so narrow it in a large library.
            min_score: The score from which a moment is a match.
            region: As in `vidwhen.find`. That part of every video in scope is encoded once.
            quick: As in `vidwhen.find`. No video is then opened.
        """
        query = as_query(text, like, without, verify, all, min_score, region, quick)
        ranks, scope = as_ranks(top, offset), _as_scope(folder, since, until)
        moments = self._searcher().search(query, scope, as_absolute_path("model", model), ranks)
        moments.undated = Catalogue(self._store()).undated(scope)
        self._warn_of_gaps(scope, moments)
        return moments

    def incomplete(
        self,
        *,
        folder: AnyPath | None = None,
        since: AnyWhen | None = None,
        until: AnyWhen | None = None,
    ) -> int:
        """How many of the videos that `search` would cover are not fully indexed."""
        return maintenance.incomplete(self._store(), _as_scope(folder, since, until))

    def search_each(
        self, texts: Iterable[str], top: int = DEFAULT_TOP, **options: Any
    ) -> list[Answer]:
        """The moments for each of several sentences. It takes the options of `search`."""
        sentences, answers = as_texts("texts", texts), []
        with self._progress("Answering", len(sentences)) as advance:
            for text in sentences:
                answers.append(self.search(text, top, **options))
                advance(1)
        return answers

    def curve(self, id: str, text: str, start: Time, end: Time) -> Curve:
        """As `Video.curve`, for up to four hours of a recording."""
        as_query(text)
        span = as_seconds("start", start), as_seconds("end", end)
        if not 0 < span[1] - span[0] <= _MAX_CURVE_SECONDS:
            raise VidwhenError(
                f"A curve covers up to {_MAX_CURVE_SECONDS:,} seconds, from start to end."
            )
        features = Embeddings(self._store()).between(self.recording(id).digest, span)
        if features is None or not (scorer := self._searcher().models().scorer):
            return [], []
        return features.edges.tolist(), scorer.curves(features)(text).tolist()

    def recording(self, id: str) -> Recording:
        """The recording with that id, even if its file is missing."""
        if recording := Catalogue(self._store()).recording(str(id)):
            return recording
        raise NotInLibrary("That video is not in the library.")

    def recording_at(self, path: AnyPath) -> Recording | None:
        """The recording that was indexed from that file, unless another has taken its place."""
        catalogue = Catalogue(self._store())
        digest = catalogue.digest_at(absolute(as_path("path", path)))
        return catalogue.recording(digest) if digest else None

    def recordings(
        self, name: str = "", top: int | None = None, *, offset: int = 0
    ) -> list[Recording]:
        """Those whose path has `name` in it, whatever its case and accents, in the paths' order."""
        catalogue, count = Catalogue(self._store()), -1 if top is None else as_count("top", top)
        digests = catalogue.digests(as_text("name", name), count, as_count("offset", offset))
        return list(filter(None, map(catalogue.recording, digests)))

    def transcript(
        self,
        id: str,
        start: Time | None = None,
        end: Time | None = None,
        *,
        subtitles: str | None = None,
    ) -> list[Cue]:
        """Its stored transcript, or else its subtitles, or those named. Nothing is transcribed."""
        from vidwhen.library.transcripts import transcript_of

        return transcript_of(self._store(), self.recording(id), *as_span(start, end), subtitles)

    def subtitle_tracks(self, id: str) -> list[str]:
        """The names that `transcript` takes as `subtitles`."""
        from vidwhen.library.transcripts import track_names

        return track_names(self._store(), self.recording(id))

    def set_recorded_at(self, video: AnyPath, start: AnyStart) -> None:
        """Give the date and time of a file's first frame, in place of what the file says."""
        if not (recording := self.recording_at(video)):
            raise NotInLibrary(f"{video}: is not in the library. Index it first.")
        if not (given := given_start(Path(recording.path), start, self._progress)):
            raise VidwhenError("Give the date and time at which the recording began.")
        Catalogue(self._store()).give_start(recording.digest, given)

    def labels(self) -> list[Label]:
        """Every label, oldest first. They follow a video that moves, and outlast its removal."""
        return LabelStore(self._store()).all()

    def add_label(self, id: str, start: Time, end: Time, text: str) -> Label:
        """Save a label. Saving the very same one again adds nothing."""
        span = as_seconds("start", start), as_seconds("end", end)
        return LabelStore(self._store()).add(self.recording(id), *span, as_text("text", text))

    def correct_label(self, number: int, id: str, start: Time, end: Time, text: str) -> Label:
        """Give the label with that number other words or times. It keeps its number."""
        span = as_seconds("start", start), as_seconds("end", end)
        labels = LabelStore(self._store())
        return labels.correct(as_count("number", number), str(id), span, as_text("text", text))

    def remove_label(self, number: int) -> None:
        """Delete the label with that number, if there is one."""
        LabelStore(self._store()).remove(as_count("number", number))

    def lists(self) -> dict[str, list[tuple[str, Moment]]]:
        """The page's lists, by name. Each holds sentences with their moments, as `export` takes."""
        store = ListStore(self._store())
        every = map(store.located, store.all())
        return {kept.name: [(e.text, e.moment) for e in kept.entries] for kept in every}

    def train(self) -> Model:
        """Train a model on the labels, and keep it in the library. It needs the `train` extra."""
        from vidwhen.api.library_training import train_in_worker

        store, every = self._store(), self.labels()
        here = (label for label in every if not label.missing)
        if not (labels := [label for label in here if self.recording(label.id).info.has_picture]):
            raise VidwhenError("There are no labels whose videos are here. Save some first.")
        require_training()
        if len(labels) < len(every):
            warn(
                f"{len(every) - len(labels)} labels were left out: their videos are missing, or "
                "they are of sound alone, which needs no training."
            )
        out, encoder = ModelStore(store).new_folder(), self._encoder or store.setting("encoder")
        result = train_in_worker(self.folder, encoder, labels, out, self._progress)
        return ModelStore(store).record(out, result)

    def models(self) -> list[Model]:
        """Those that `train` made, oldest first. Each has a `name`, a `folder` and a `verdict`."""
        return ModelStore(self._store()).all()

    def chosen_model(self) -> Model | None:
        """The model that the page searches with. `search` uses one only if it is given."""
        return ModelStore(self._store()).chosen()

    def choose_model(self, name: str | None) -> None:
        """Have the page search with the model of that name, or with none."""
        ModelStore(self._store()).choose(name)

    def status(self) -> dict[str, float]:
        """What `status --json` prints."""
        return maintenance.status(self._store())

    def check(self) -> None:
        """Read the whole library, and raise `VidwhenError` if it is damaged."""
        damage.check(self._store(), self._progress)

    def rescue(self) -> dict[str, Any]:
        """Begin a damaged library afresh, with its labels and times. As `rescue --json`."""
        self.close()
        return damage.rescue(self.folder, self._progress)

    def remove(self, paths: AnyPath | Iterable[AnyPath]) -> dict[str, int]:
        """Forget these files and folders, until they are named to `index`. No media is touched."""
        return maintenance.remove(self._store(), as_paths("paths", paths))

    def relocate(self, old: AnyPath, new: AnyPath) -> dict[str, int]:
        """Follow a folder that was renamed or moved. Counts the files `found` and `missing`."""
        places = (absolute(as_path(*named)) for named in (("old", old), ("new", new)))
        return maintenance.relocate(self._store(), *places)

    def prune(self, *, unplugged: bool = False) -> dict[str, int]:
        """Forget deleted and replaced files. With `unplugged`, also those whose drive is away."""
        return maintenance.prune(self._store(), unplugged=unplugged)

    def close(self) -> None:
        """Release its file and its memory. It opens again if it is used again."""
        with self._lock:
            if self._opened:
                self._opened.close()
            self._opened = self._searching = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _warn_of_gaps(self, scope: Scope, moments: Answer) -> None:
        if count := maintenance.incomplete(self._store(), scope):
            warn(
                f"{count} of the videos searched {'is' if count == 1 else 'are'} not fully "
                "indexed, so moments may be missed. Let indexing finish, or run it again."
            )
        if moments.undated:
            warn(
                "Videos that do not say when they were recorded, or give only a day where the "
                f"time matters, were left out: {moments.undated} of them. "
                "Give a video's start with `vidwhen index FILE --recorded-at WHEN`."
            )
        for video in dict.fromkeys(moment.video for moment in moments if moment.missing):
            if os.path.isfile(video):
                warn(f"{video}: has changed, and its moments are of what it was. Index it again.")

    def _store(self, *, create: bool = False) -> Store:
        with self._lock:
            self._opened = self._opened or Store(
                self.folder, create=create, progress=self._progress
            )
            return self._opened

    def _searcher(self) -> "Searcher":
        from vidwhen.library.search import Searcher  # loads ONNX Runtime

        with self._lock:
            self._searching = self._searching or Searcher(
                self._store(), self._encoder, self._progress
            )
            return self._searching
