"""Indexing again whenever files arrive. It polls, because network drives send no events."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from time import sleep

from vidwhen.core.progress import Progress
from vidwhen.library.db.store import Store
from vidwhen.library.indexing.indexer import IndexReport, index
from vidwhen.library.indexing.options import IndexOptions
from vidwhen.library.indexing.scan import Entry

_LEAST_PAUSE_SECONDS = 2.0
_IDLE_SHARE = 10  # it rests this many times as long as a look at the folders takes
_SETTLED_SECONDS = 10.0


def watch(
    store: Store, roots: Sequence[Path], settings: IndexOptions, progress: Progress
) -> Iterator[IndexReport]:
    """Yields the first pass, and then each that had news. A failure is news once."""
    before: dict[str, Entry] = {}
    now: dict[str, Entry] = {}
    tried: dict[str, Entry] = {}
    told: set[tuple[str, str]] = set()
    first = True

    def ready(entry: Entry) -> bool:
        """A file that is still being copied in changes between passes."""
        now[entry.path] = entry
        settled = first and time.time() - entry.modified / 1e9 > _SETTLED_SECONDS
        if tried.get(entry.path) == entry or not (settled or before.get(entry.path) == entry):
            return False
        tried[entry.path] = entry
        return True

    while True:
        began, earlier = time.monotonic(), dict(tried)
        report = index(store, roots, settings, progress, ready)
        worked = tried != earlier
        report.failed = [f for f in report.failed if (f["video"], f["error"]) not in told]
        told.update((failure["video"], failure["error"]) for failure in report.failed)
        pause = 0 if worked else _IDLE_SHARE * (time.monotonic() - began)
        if first or worked or report.failed:
            yield report
        tried = {path: entry for path, entry in tried.items() if path in now}
        before, now, first = now, {}, False
        sleep(max(pause, _LEAST_PAUSE_SECONDS))
