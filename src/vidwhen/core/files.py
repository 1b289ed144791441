"""Where things are stored, and reading and writing them safely."""

import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import platformdirs

from vidwhen.core.errors import VidwhenError, read_error, write_error
from vidwhen.core.unfinished import unfinished


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are not followed, so that a path stays as its user knows it."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def as_on_disk(path: str) -> str:
    """An absolute path in the disk's own spelling. macOS and Windows take a name in any case."""
    parent, name = os.path.split(path)
    if not name:
        return path.upper() if path[1:2] == ":" else path  # a Windows drive's letter
    parent = as_on_disk(parent)
    with suppress(OSError, ValueError):
        if name != name.swapcase() and os.path.lexists(os.path.join(parent, name.swapcase())):
            spellings = _names_in(parent, os.stat(parent).st_mtime_ns).get(caseless(name), [name])
            name = name if name in spellings else spellings[0]
    return os.path.join(parent, name)


def caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


@lru_cache(maxsize=64)
def _names_in(folder: str, modified: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        names.setdefault(caseless(name), []).append(name)
    return names


def cache_home() -> Path:
    """The folder for everything that can be made again: prepared encoders and features."""
    chosen = os.environ.get("VIDWHEN_HOME")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_cache_path("vidwhen", appauthor=False)


def default_library() -> Path:
    """Not in the platform's cache folder, which cleaners empty: a library holds labels."""
    if os.environ.get("VIDWHEN_HOME"):
        return cache_home() / "library"
    return platformdirs.user_data_path("vidwhen", appauthor=False) / "library"


def require_file(path: Path) -> os.stat_result:
    """Refuse anything but a readable, regular file with something in it."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise VidwhenError(f"{path}: is a folder. Name a file in it.")
        if not stat.S_ISREG(status.st_mode):
            raise VidwhenError(f"{path}: is a pipe or a device. Save it to a file first.")
        path.open("rb").close()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise VidwhenError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise read_error(path, error) from error
    if status.st_size == 0:
        raise VidwhenError(f"{path}: the file is empty. Copy or save it again.")
    return status


def check_output(target: Path, inputs: Iterable[Path]) -> None:
    """Before any work: refuse a target that cannot be written, or that is one of the inputs."""
    if not os.path.isdir(target.parent):
        raise VidwhenError(f"{target}: its folder does not exist. Make it first.")
    if os.path.exists(target):
        if not target.is_file():
            raise VidwhenError(f"{target}: is a folder or a device. Name a file to write.")
        if any(os.path.exists(source) and target.samefile(source) for source in inputs):
            raise VidwhenError(f"{target}: is one of the inputs. Name another file to write.")


@contextmanager
def atomic_write(
    target: Path, *, make_folder: bool = False, replace: bool = True
) -> Iterator[BinaryIO]:
    """Write a file that becomes `target` whole when the block ends, or not at all."""
    try:
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        with unfinished(target.parent) as aside:
            with aside.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if not replace and os.path.lexists(target):
                raise VidwhenError(f"{target}: appeared while it was being written, and was kept.")
            aside.replace(target)
    except OSError as error:
        raise write_error(target, error) from error
