"""Published features on disk, read one video at a time, and never by running a pickle."""

import os
import pickle
import threading
import zipfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import open_numpy, unpack
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import require_file

MAX_VALUES = 1 << 29  # in one video's features

Loaders = dict[str, Callable[[], NDArray[Any]]]

_SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".pt", ".pth")
_USUAL_KEYS = ("features", "feature", "feats", "c3d_features", "data", "arr_0")
_FAULTS = (OSError, ValueError, EOFError, KeyError, RuntimeError, TypeError, zipfile.BadZipFile)


def list_videos(path: Path) -> Loaders:
    """By video id: from a folder with a file for each video, or from one file that has them all."""
    if not path.is_dir():
        require_file(path)
        entries, reading = _checked(path, partial(_open, path)), threading.Lock()
        if not isinstance(entries, Mapping):
            raise VidwhenError(f"{path}: holds one video. Name the folder that holds them all.")

        def load(name: Any) -> NDArray[Any]:
            with reading:  # an archive has one file position
                return _only_array(_member(entries, name))

        return {str(name): partial(_checked, path, partial(load, name)) for name in entries}
    files = [
        Path(folder, name)
        for folder, _, names in os.walk(path)
        for name in sorted(names)
        if name.lower().endswith(_SUFFIXES) and not name.startswith(".")
    ]
    if not files:
        raise VidwhenError(
            f"{path}: has no {', '.join(_SUFFIXES)} files. Name the features' folder."
        )
    return {
        file.relative_to(path).with_suffix("").as_posix(): partial(
            _checked, file, partial(_load_file, file)
        )
        for file in files
    }


def _checked(path: Path, read: Callable[[], Any]) -> Any:
    try:
        return read()
    except pickle.UnpicklingError as error:
        raise VidwhenError(
            f"{path}: holds more than tensors, and pickled objects are never loaded. "
            "Save the features as npy."
        ) from error
    except _FAULTS as error:
        cause = str(error).split("\n")[0][:200]
        raise VidwhenError(
            f"{path}: cannot be read as features ({cause}). Save them as plain arrays."
        ) from error


def _load_file(path: Path) -> NDArray[Any]:
    opened = _open(path)
    try:
        return _only_array(opened)
    finally:
        if hasattr(opened, "close"):
            opened.close()


def _open(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix in (".h5", ".hdf5"):
        import h5py

        return h5py.File(path, "r")
    if suffix in (".pt", ".pth"):
        try:
            import torch
        except ImportError:
            raise VidwhenError(
                f"{path}: reading it needs PyTorch. Install vidwhen's `train` extra."
            ) from None
        return torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    if suffix not in _SUFFIXES:
        raise ValueError(f"its name ends in none of {', '.join(_SUFFIXES)}")
    with path.open("rb") as file:
        if not file.read(6).startswith((b"\x93NUMPY", b"PK")):
            raise ValueError("it is not a NumPy file, and pickles are never loaded")
    return open_numpy(path)


def _member(entries: Any, name: Any) -> Any:
    # An npz member is unpacked as it is fetched, so its size is checked first.
    is_archive = isinstance(entries, np.lib.npyio.NpzFile) and entries.zip is not None
    if is_archive and entries.zip.getinfo(f"{name}.npy").file_size > 8 * MAX_VALUES:
        raise ValueError(f"{name} is over the limit of {MAX_VALUES:,} values")
    return unpack(entries, name) if is_archive else entries[name]


def _only_array(entry: Any) -> NDArray[Any]:
    if isinstance(entry, Mapping):
        keys = [key for key in _USUAL_KEYS if key in entry][:1] or list(entry)
        if len(keys) != 1:
            raise ValueError(f"it is unclear which of {keys[:8]} they are: name them `features`")
        entry = _member(entry, keys[0])
    if not hasattr(entry, "shape"):
        raise ValueError("it holds no array")
    if np.prod(entry.shape, dtype=float) > MAX_VALUES:
        raise ValueError(f"a video is over the limit of {MAX_VALUES:,} values")
    is_tensor = hasattr(entry, "detach")
    return np.array(entry.detach().float().numpy() if is_tensor else entry[()], np.float32)
