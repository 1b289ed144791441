"""All that one server holds: the library, its jobs, its uploads and its previews."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from vidwhen import Library, Recording
from vidwhen.core.errors import NotInLibrary, VidwhenError, collecting_warnings
from vidwhen.core.progress import Progress
from vidwhen.web.abandoning import Abandoned, OpenRequest, while_wanted
from vidwhen.web.jobs import Jobs
from vidwhen.web.library import PageLibrary
from vidwhen.web.previews import Previews
from vidwhen.web.uploads import Uploads


class Workspace:
    """The routes reach the library only through this."""

    def __init__(self, folder: Path, encoder: str | None = None) -> None:
        self.stopping = threading.Event()
        self.progress = while_wanted(self.stopping)
        """For all work that is done within a request."""
        self.requests: dict[str, OpenRequest] = {}
        self._encoder = encoder
        self.library = PageLibrary(folder, encoder=encoder, progress=self.progress, create=True)
        self.started = time.time_ns() // 1_000_000
        """In milliseconds. Numbers run on from it, so that a restart gives none out again."""
        self.jobs, self.previews = Jobs(self.started), Previews()
        self.uploads = Uploads(self.library.folder)

    def library_for_job(self, progress: Progress) -> Library:
        """With a connection of its own, so that searches do not wait for the job's commits."""
        return Library(self.library.folder, encoder=self._encoder, progress=progress)

    def present_recording(self, digest: str) -> Recording:
        """Footage is served only by way of this, so a request never names a path to serve."""
        if (recording := self.library.recording(digest)).missing:
            raise NotInLibrary(
                f"{recording.path}: is missing or has changed. Plug its drive in, or add the "
                "folder that it is in now."
            )
        return recording

    def unfinished(self) -> dict[str, str | None]:
        """The paths left to index, each with its id if it has one. Uploads that wait count too."""
        copies = set(map(str, self.uploads.all()))
        waiting = copies and copies - {*self.library.every_path(), *self.library.unreadable()}
        return dict.fromkeys(sorted(waiting)) | self.library.unfinished()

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
