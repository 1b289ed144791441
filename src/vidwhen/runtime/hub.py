"""Downloads from the Hugging Face Hub into its own cache, with our progress bar."""

import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from vidwhen.core.progress import Advance, Progress

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read once, on import

from huggingface_hub import constants, errors, hf_hub_download, snapshot_download

constants.HF_HUB_DISABLE_TELEMETRY = True  # in case it was imported before us


def download_folder() -> Path:
    return Path(constants.HF_HUB_CACHE)


def download(
    name: str,
    revision: str | None,
    wanted: Sequence[str],
    unwanted: Sequence[str],
    progress: Progress,
) -> Path:
    """The folder of the files that match a `wanted` pattern. Errors are the Hub client's own."""
    choice: dict[str, Any] = {"revision": revision, "tqdm_class": _bar(lambda _: None)}
    choice |= {"allow_patterns": list(wanted), "ignore_patterns": list(unwanted)}
    with _quietly():
        try:
            files = snapshot_download(name, **choice, dry_run=True)
        except errors.DryRunError:
            files = []  # the call below makes do with the cache, or names the cause
        # One by one: a snapshot's pool of threads would not stop for Ctrl-C.
        if weights := [f for f in files if f.will_download and f.filename.endswith(".safetensors")]:
            size = sum(file.file_size or 0 for file in weights)
            with progress(f"Downloading {name} ({size / 1e9:.1f} GB, once)", size) as advance:
                for file in weights:
                    hf_hub_download(
                        name, file.filename, revision=file.commit_hash, tqdm_class=_bar(advance)
                    )
        return Path(snapshot_download(name, **choice, dry_run=False))


def _bar(advance: Advance) -> Any:
    """A bar that draws nothing. The client may count one file on two, so the furthest is told."""
    furthest = 0.0

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options["disable"] = True
            super().__init__(*arguments, **options)

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.n += n or 0
            advance(max(self.n - furthest, 0))
            furthest = max(self.n, furthest)

    return Bar


@contextmanager
def _quietly() -> Iterator[None]:
    """The client logs every retry. We report the outcome once."""
    log = logging.getLogger("huggingface_hub")
    with warnings.catch_warnings(action="ignore"), ExitStack() as undo:
        undo.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        yield
