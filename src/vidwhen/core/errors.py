"""The error and the warning that users are meant to read."""

import errno
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_MOST_COLLECTED = 200


class VidwhenError(Exception):
    """A problem the user can put right. The message names the file, the cause and the remedy."""


class SoundOnly(VidwhenError):
    """Pictures were asked of a recording that has none."""


class NotInLibrary(VidwhenError):
    """A recording or a model was named that the library does not have, or cannot reach."""


class VidwhenWarning(UserWarning):
    """The job went on, but its result may not be all that was asked for."""


_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def warn(message: str) -> None:
    if (collected := _collected.get()) is None:
        warnings.warn(message, VidwhenWarning, stacklevel=2)
    elif len(collected) < _MOST_COLLECTED and message not in collected:
        collected.append(message)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Only this thread's, which `warnings.catch_warnings` cannot tell from the others'."""
    collected: list[str] = []
    before = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(before)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def read_error(path: object, error: OSError) -> VidwhenError:
    return VidwhenError(
        f"{path}: cannot be read ({error.strerror or error}). Check its permissions and its drive."
    )


def write_error(target: object, error: OSError) -> VidwhenError:
    if is_disk_full(error):
        return VidwhenError(f"{target}: the disk is full. Free some space and run this again.")
    return VidwhenError(
        f"{target}: cannot be written ({error.strerror or error}). "
        "Check that its folder exists and that you may write there."
    )


def failures_json(failed: Mapping[str, str]) -> list[dict[str, str]]:
    """The `failed` of a report, from each file's path and its error."""
    return [{"video": video, "error": error} for video, error in failed.items()]
