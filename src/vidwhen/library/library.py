"""The public `Library`."""

import os
import threading
from collections.abc import Iterable
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import absolute, default_library
from vidwhen.core.progress import silent
from vidwhen.core.spans import DEFAULT_TOP, Moment

if TYPE_CHECKING:  # the rest is imported on use, which keeps `import vidwhen` quick
    from vidwhen.library.db.store import Store
    from vidwhen.library.search import Searcher

AnyPath = str | os.PathLike[str]


class Library:
    """Recordings that are indexed once and searched together. They stay where they are.

    Args:
        folder: Where the library is, or is to be. By default, the one that the commands use.
        encoder: For a new library, another SigLIP checkpoint. For an old one, where its is now.

    Its methods raise `VidwhenError`, and may be called from several threads.
    """

    def __init__(self, folder: AnyPath | None = None, *, encoder: AnyPath | None = None) -> None:
        self.folder = default_library() if folder is None else absolute(folder)
        self._encoder = None if encoder is None else os.fspath(encoder)
        self._opened: tuple[Store, Searcher] | None = None
        self._lock = threading.Lock()

    def index(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        quality: str | None = None,
        speech: bool = False,
        ray: str | None = None,
    ) -> dict[str, Any]:
        """Add files and folders, or bring them up to date. Returns what `index --json` prints.

        A file that cannot be read is listed under "failed", and the rest go on.
        """
        from vidwhen.library.indexing.indexer import IndexOptions, index

        settings = IndexOptions(quality, speech, ray, self._encoder)
        return asdict(index(self._open(create=True)[0], _paths(paths), settings, silent))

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
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> list[Moment]:
        """The moments that best fit `text`, best first. See each one's `found` and `missing`.

        Args:
            text: What is seen or said.
            top: The most moments to return.
            offset: How many of the best to pass over, for a later page.
            model: A folder that `vidwhen train` made from raw video.
            like: In place of `text`, a picture or a moment to find the like of.
            without: Leave out moments that show or say this.
            folder: Search only this folder, or this file.
            since: Search only what was recorded on this day or later, such as "2026-03-01".
            until: Search only what was recorded on this day or earlier.
        """
        from vidwhen.library.query import Query

        example, span = (
            (like.video, (like.start, like.end)) if isinstance(like, Moment) else (like, None)
        )
        query = Query(
            text,
            None if example is None else absolute(example),
            span,
            without,
            None if folder is None else str(absolute(folder)),
            _day(since),
            _day(until),
            None if model is None else absolute(model),
        )
        return self._open()[1].search(query, top, offset)

    def status(self) -> dict[str, float]:
        """What `status --json` prints."""
        from vidwhen.library.db import maintenance

        return maintenance.status(self._open()[0])

    def remove(self, paths: AnyPath | Iterable[AnyPath]) -> dict[str, int]:
        """Forget these files and folders. The media is not touched."""
        from vidwhen.library.db import maintenance

        return maintenance.remove(self._open()[0], _paths(paths))

    def prune(self, *, unplugged: bool = False) -> dict[str, int]:
        """Forget deleted files. With `unplugged`, also those whose drive or folder is away."""
        from vidwhen.library.db import maintenance

        return maintenance.prune(self._open()[0], unplugged=unplugged)

    def close(self) -> None:
        """Release its file and its memory. It opens again if it is used again."""
        with self._lock:
            if self._opened:
                self._opened[0].close()
            self._opened = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, *, create: bool = False) -> tuple["Store", "Searcher"]:
        from vidwhen.library.db.store import Store
        from vidwhen.library.search import Searcher

        with self._lock:
            if self._opened is None:
                store = Store(self.folder, create=create)
                self._opened = store, Searcher(store, self._encoder)
            return self._opened


def _paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return list(map(absolute, [paths] if isinstance(paths, str | os.PathLike) else paths))


def _day(day: date | str | None) -> date | None:
    from vidwhen.core.timeparse import parse_day

    try:
        return parse_day(day) if isinstance(day, str) else day
    except ValueError as error:
        raise VidwhenError(f"{error}.") from error
