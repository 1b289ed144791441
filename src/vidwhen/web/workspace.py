"""All that one server holds: the library, its jobs and its previews."""

import threading
from contextlib import suppress
from pathlib import Path

from vidwhen import Library, Recording
from vidwhen.core.errors import NotInLibrary, VidwhenError, collecting_warnings
from vidwhen.core.progress import Progress
from vidwhen.web.abandoning import Abandoned, while_wanted
from vidwhen.web.jobs import Jobs
from vidwhen.web.previews import Previews


class Workspace:
    """The routes reach the library only through its public interface."""

    def __init__(self, folder: Path, encoder: str | None = None) -> None:
        self.stopping = threading.Event()
        self.progress = while_wanted(self.stopping)
        """For all work that is done within a request."""
        self._encoder = encoder
        self.library = Library(folder, encoder=encoder, progress=self.progress, create=True)
        self.jobs, self.previews = Jobs(), Previews()

    def library_for_job(self, progress: Progress) -> Library:
        """With a connection of its own, so that searches do not wait for the job's commits."""
        return Library(self.library.folder, encoder=self._encoder, progress=progress)

    def present_recording(self, digest: str) -> Recording:
        """Footage is served only by way of this, so a request never names a path to serve."""
        if (recording := self.library.recording(digest)).missing:
            raise NotInLibrary(
                f"{recording.path}: is missing or has changed. Plug its drive in, or index it."
            )
        return recording

    def warm_up(self) -> None:
        """Loads the encoder and the index, so that the first search is as quick as the rest."""

        def search() -> None:
            # A real search will say what is wrong.
            with suppress(Exception, Abandoned), collecting_warnings():
                self.library.search("a person", 1)

        threading.Thread(target=search, daemon=True).start()

    def close(self) -> None:
        self.stopping.set()
        self.jobs.close()
        self.previews.close()
        with suppress(VidwhenError):
            self.library.close()
