"""Downloads from the Hugging Face Hub into its own cache, which resume after an interruption."""

import hashlib
import io
import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from vidwhen.core.progress import Advance, Progress

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read once, on import

from huggingface_hub import (
    DryRunFileInfo,
    constants,
    errors,
    get_hf_file_metadata,
    hf_hub_url,
    snapshot_download,
)
from huggingface_hub.file_download import http_get
from huggingface_hub.utils._headers import build_hf_headers
from huggingface_hub.utils.tqdm import (
    are_progress_bars_disabled,
    disable_progress_bars,
    enable_progress_bars,
)

constants.HF_HUB_DISABLE_TELEMETRY = True  # in case it was imported before us

_SHA256_DIGITS = 64


class ChecksumMismatch(Exception):
    """What arrived is not the file that the Hub lists."""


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
    choice: dict[str, Any] = {"revision": revision}
    choice |= {"allow_patterns": list(wanted), "ignore_patterns": list(unwanted)}
    with _quietly():
        try:
            files = snapshot_download(name, **choice, dry_run=True)
        except errors.DryRunError:
            files = []  # the call below makes do with the cache, or names the cause
        # The client throws away a file that it did not finish, so the large ones are ours to get.
        weights = [f for f in files if f.will_download and f.filename.endswith(".safetensors")]
        if weights:
            size = sum(file.file_size or 0 for file in weights)
            with progress(f"Downloading {name} ({size / 1e9:.1f} GB, once)", size) as advance:
                for file in weights:
                    _resume(name, file, advance)
        return Path(snapshot_download(name, **choice, dry_run=False))


def _resume(name: str, file: DryRunFileInfo, advance: Advance) -> None:
    target = Path(file.local_path)
    part = target.with_name(f"{target.name}.incomplete")
    url = hf_hub_url(name, file.filename, revision=file.commit_hash)
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(download_folder() / ".locks" / f"{file.commit_hash}.lock"):
        if target.exists():  # another process fetched it while this one waited
            return
        listed = get_hf_file_metadata(url)
        with _CountingWriter(part, advance) as writer:
            if (done := writer.tell()) < (listed.size or 0) or not done:
                advance(done)
                headers = build_hf_headers()
                http_get(url, writer, resume_size=done, headers=headers, expected_size=listed.size)
            writer.flush()
            os.fsync(writer.fileno())
        # The tag of a large file is its SHA-256.
        if len(listed.etag or "") == _SHA256_DIGITS and _sha256(part) != listed.etag:
            part.unlink()
            raise ChecksumMismatch(file.filename)
        part.replace(target)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _CountingWriter(io.BufferedWriter):
    """Appends to a file, and reports each amount."""

    def __init__(self, path: Path, advance: Advance) -> None:
        super().__init__(io.FileIO(path, "a"))
        self._advance = advance

    def write(self, chunk: Any) -> int:
        self._advance(written := super().write(chunk))
        return written


@contextmanager
def _quietly() -> Iterator[None]:
    """The client logs every retry and draws bars of its own. We report the outcome once."""
    log = logging.getLogger("huggingface_hub")
    with warnings.catch_warnings(action="ignore"), ExitStack() as undo:
        undo.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        if not are_progress_bars_disabled():
            disable_progress_bars()
            undo.callback(enable_progress_bars)
        yield
