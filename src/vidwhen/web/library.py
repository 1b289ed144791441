"""The library as the page needs it: the public `Library`, and what only the page asks of one."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from starlette.exceptions import HTTPException

from vidwhen import Label, Library, Recording
from vidwhen.api.library import _as_scope
from vidwhen.api.video import Curve
from vidwhen.core.progress import Advance
from vidwhen.core.video import CHUNK_SECONDS
from vidwhen.library.cameras import CameraStore
from vidwhen.library.db import holdings
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.fingerprint import fingerprint
from vidwhen.library.db.labels import LabelStore
from vidwhen.library.lists import ListStore

_CURVE_SPANS = 30
_PATIENCE_SECONDS = 2


class PageLibrary(Library):
    """These methods stay off the public class, whose names are fixed for ever."""

    @property
    def list_store(self) -> ListStore:
        return ListStore(self._store())

    @property
    def camera_store(self) -> CameraStore:
        return CameraStore(self._store())

    def fingerprint(self) -> str:
        return fingerprint(self._store())

    def left_out(self) -> list[str]:
        return holdings.left_out(self._store())

    def version(self) -> str:
        """Changes whenever its videos, labels or choice of model do, in any process."""
        return "{}.{}".format(*self._store().version())

    def restore_label(self, number: int) -> Label:
        return LabelStore(self._store()).restore(number)

    def find_recording(self, id: str, folder: str | None = None) -> Recording | None:
        return Catalogue(self._store()).recording(id, folder)

    def count_videos(self, folder: str | None, since: str | None, until: str | None) -> int:
        return holdings.count_videos(self._store(), _as_scope(folder, since, until))

    def paths_of(self, id: str) -> list[str]:
        return holdings.paths_of(self._store(), id)

    def every_path(self) -> list[str]:
        return holdings.every_path(self._store())

    def unfinished(self) -> dict[str, str | None]:
        return holdings.unfinished(self._store())

    def unreadable(self) -> dict[str, str]:
        return holdings.unreadable(self._store())

    def folders(self) -> dict[str, int]:
        return holdings.folders(self._store())

    def require_idle(self) -> None:
        """Forgetting waits for an indexer, which may have hours to go. A request cannot."""
        deadline = time.monotonic() + _PATIENCE_SECONDS

        def advance(amount: float) -> None:
            if time.monotonic() > deadline:
                raise HTTPException(409, "Videos are being indexed. Stop that, or let it finish.")

        @contextmanager
        def progress(label: str, total: float) -> Iterator[Advance]:
            yield advance

        with self._store().sole_writer(progress):
            pass

    def forget(self, paths: Sequence[str]) -> int:
        """As `remove`, but it does not wait, and takes an empty list."""
        self.require_idle()
        return self.remove(paths)["removed"] if paths else 0

    def model_curve(self, id: str, text: str, start: float, end: float) -> Curve:
        """The curve of the model in use: at each time, the best score of a span that covers it."""
        plain, model = self.curve(id, text, start, end), self.chosen_model()
        if not (model and model.trained and plain[1]):
            return plain
        # With footage on both sides, so that a span is not cut short by the edge of the view.
        around = (max(plain[0][0] - CHUNK_SECONDS, 0), end + CHUNK_SECONDS)
        features = Embeddings(self._store()).between(id, around)
        if not (features and (localizer := self._searcher().models(Path(model.folder)).localizer)):
            return plain
        spans = localizer.prepare(features)(text, _CURVE_SPANS)
        ends = np.array([(span.start, span.end) for span in spans])
        edges = np.unique(np.clip([start, end, *ends.ravel()], plain[0][0], plain[0][-1]))
        covers = (ends[:, :1] <= edges[:-1]) & (edges[1:] <= ends[:, 1:])
        scores = np.array([[span.score] for span in spans])
        return edges.tolist(), (scores * covers).max(axis=0).tolist()
