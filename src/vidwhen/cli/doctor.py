"""Print what a bug report needs: versions, the processor in use, folders and extras."""

import argparse
import os
import platform
import re
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

import vidwhen
from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json, print_table
from vidwhen.core.files import absolute, cache_home, default_library

# What each extra must be able to import.
_EXTRAS = {
    "train": "torch, scipy, pydantic, HanTa, py3langid",
    "speech": "ctranslate2, faster_whisper",
    "screen-text": "cv2, rapidocr.main",
    "mcp": "mcp.server.mcpserver",
    "ray": "ray",
}
_IMPORT_SECONDS = 180


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoder", metavar="NAME", help="describe this encoder")
    arguments.add_library(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    library = absolute(options.library) if options.library else default_library()
    report = {
        "system": _section(_system),
        "encoder": _section(lambda: _encoder(options.encoder)),
        "verifier": _section(_verifier),
        "whisper": _section(_whisper),
        "folders": _section(lambda: _folders(library)),
        "extras": _section(_extras),
        "packages": _section(_packages),
        "variables": {name: os.environ[name] for name in os.environ if name.startswith("VIDWHEN_")},
    }
    if options.json:
        print_json(report)
        return 0
    for title, section in report.items():
        if section:
            print(f"{title.capitalize()}:")
            print_table([("", name, _text(value)) for name, value in section.items()], left=(1, 2))
    return 0


def _section(describe: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        return describe()
    except Exception as error:  # the report is most needed when something is broken
        return {"error": f"{type(error).__name__}: {error}"}


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return f"{value['path']} ({value['free_bytes'] / 1e9:.1f} GB free)"
    return str(value)


def _system() -> dict[str, Any]:
    import av

    from vidwhen.runtime.cpu import core_count

    return {
        "vidwhen": vidwhen.__version__,
        "python": f"{platform.python_version()} ({sys.executable})",
        "platform": platform.platform(),
        "cores": core_count(),
        "ffmpeg": av.ffmpeg_version_info,  # type: ignore[attr-defined, unused-ignore]
        "sqlite": sqlite3.sqlite_version,
    }


def _encoder(choice: str | None) -> dict[str, Any]:
    """Nothing is downloaded or prepared."""
    from vidwhen.encoders.load import encoder_folder, encoder_source
    from vidwhen.encoders.siglip.encoder import Manifest
    from vidwhen.runtime.integrity import is_intact
    from vidwhen.runtime.onnx import CPU, gpu_provider

    source = encoder_source(choice)
    folder = encoder_folder(source)
    facts = {"name": source.address, "provider": gpu_provider() or CPU}
    if is_intact(folder, thorough=True):
        manifest = Manifest.read(folder)
        return facts | {"precision": manifest.precision, "state": "prepared", "id": manifest.id}
    state = "damaged" if folder.exists() else "not prepared"
    return facts | {"precision": "not chosen yet", "state": f"{state}; the next search prepares it"}


def _verifier() -> dict[str, Any]:
    from vidwhen.encoders.gemma.load import is_prepared
    from vidwhen.encoders.gemma.source import GEMMA
    from vidwhen.runtime.download import find_source

    state = "prepared" if is_prepared("picture") else "not prepared; --verify prepares it"
    return {"name": find_source(None, GEMMA).address, "state": state}


def _whisper() -> dict[str, Any]:
    from vidwhen.runtime.download import find_source
    from vidwhen.runtime.integrity import is_intact
    from vidwhen.speech.whisper import WHISPER, whisper_folder

    state = "prepared" if is_intact(whisper_folder()) else "not prepared; --speech prepares it"
    return {"name": find_source(None, WHISPER).address, "state": state}


def _folders(library: Path) -> dict[str, Any]:
    from vidwhen.runtime.hub import download_folder

    def describe(folder: Path) -> dict[str, Any]:
        nearest = next((own for own in (folder, *folder.parents) if os.path.exists(own)), None)
        return {
            "path": str(folder),
            "free_bytes": shutil.disk_usage(nearest).free if nearest else 0,
        }

    folders = {"cache": cache_home(), "library": library, "downloads": download_folder()}
    return {name: describe(folder) for name, folder in folders.items()}


def _extras() -> dict[str, Any]:
    with ThreadPoolExecutor() as pool:
        return dict(zip(_EXTRAS, pool.map(_try_extra, _EXTRAS), strict=True))


def _try_extra(extra: str) -> str:
    if missing := [name for name in _required(extra) if _version(name) is None]:
        return f'not installed (it lacks {", ".join(missing)}): pip install ".[{extra}]"'
    # In a process of its own, because a broken library can crash the one that loads it.
    command = [sys.executable, "-P", "-c", f"import {_EXTRAS[extra]}"]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_IMPORT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"broken: it did not load in {_IMPORT_SECONDS} seconds"
    last_words = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
    return f"broken: {last_words}" if done.returncode else "works"


def _packages() -> dict[str, Any]:
    names = {name for extra in (None, *_EXTRAS) for name in _required(extra)}
    names |= {f"onnxruntime-{build}" for build in ("gpu", "directml", "migraphx", "rocm")}
    versions = {name: _version(name) for name in sorted(names, key=str.lower)}
    return {name: version for name, version in versions.items() if version}


def _required(extra: str | None) -> list[str]:
    """The packages that an extra adds, or those of the base."""
    names = []
    for requirement in metadata.requires("vidwhen") or []:
        marked = re.search(r"extra == ['\"]([\w-]+)", requirement)
        if (marked and marked[1]) == extra:
            names.append(re.split(r"[^\w.-]", requirement)[0])
    return names


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
