"""All that one server holds: the library, its jobs and its models."""

import threading
from contextlib import suppress
from pathlib import Path

from starlette.exceptions import HTTPException

from vidwhen.core.errors import VidwhenError, collecting_warnings
from vidwhen.library.db.catalogue import Catalogue, Recording
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.labels import LabelStore
from vidwhen.library.db.store import Store
from vidwhen.library.query import Query
from vidwhen.library.search import Searcher
from vidwhen.web.jobs import Jobs
from vidwhen.web.models import Models
from vidwhen.web.previews import Previews


class Workspace:
    def __init__(self, folder: Path, encoder: str | None = None) -> None:
        self.store, self.encoder = Store(folder, create=True), encoder
        self.catalogue, self.frames = Catalogue(self.store), Embeddings(self.store)
        self.searcher, self.labels = Searcher(self.store, encoder), LabelStore(self.store)
        self.jobs, self.models, self.previews = Jobs(), Models(self.store), Previews()

    def recording(self, digest: str, *, present: bool = True) -> Recording:
        """The only way from a request to a file."""
        if (recording := self.catalogue.recording(digest)) is None:
            raise HTTPException(404, "That video is not in the library.")
        if present and recording.missing:
            raise HTTPException(
                404, f"{recording.path}: is missing or has changed. Plug its drive in, or index it."
            )
        return recording

    def warm_up(self) -> None:
        """Loads the encoder and the index, so that the first search is as quick as the rest."""

        def search() -> None:
            with suppress(Exception), collecting_warnings():  # a real search will say what is wrong
                self.searcher.search(Query("a person"), 1)

        threading.Thread(target=search, daemon=True).start()

    def close(self) -> None:
        self.jobs.close()
        self.previews.close()
        with suppress(VidwhenError):
            self.store.close()
