"""Reading text and JSON files, however people's tools have saved them."""

import codecs
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, read_error, warn
from vidwhen.core.files import require_file

MAX_BYTES = 256 << 20
JSON_FAULTS = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What comes of using JSON that has not the shape expected."""

_MARKS = {  # UTF-32 first: its little-endian mark begins with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    if require_file(path).st_size > limit:
        raise VidwhenError(f"{path}: is over the limit of {limit >> 20} MB. Split it.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise read_error(path, error) from error


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return decode_text(path, read_bytes(path, limit))


def decode_text(path: Path, data: bytes) -> str:
    """The text, with every line ending as a newline."""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    if encoding is None and data[:400].count(0) > len(data[:400]) / 4:
        encoding = "utf-16-be" if data[:400:2].count(0) > data[1:400:2].count(0) else "utf-16-le"
    try:
        text: str | None = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = None if encoding else _decode_western(path, data)
    if text is None or "\0" in text.rstrip("\0"):
        raise VidwhenError(
            f"{path}: is not text in an encoding that can be told. Save it as UTF-8."
        )
    # Joined files carry a byte order mark in the middle, and DOS tools end on Ctrl-Z.
    return re.sub("\r+\n|\r", "\n", text.replace("\ufeff", "").rstrip("\0\x1a"))


def _decode_western(path: Path, data: bytes) -> str | None:
    # Accents come singly or in pairs. Runs of high bytes are another script's code page.
    if b"\0" in data or re.search(rb"[\x80-\xff]{4}", data):
        return None
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError:
        return None
    warn(f"{path}: is not UTF-8, and was read as Windows-1252. If that is wrong, save it as UTF-8.")
    return text


def json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text with its line number: JSON Lines, indented or not."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[^\s,]")
    line, counted, position = 1, 0, 0
    while found := gap.search(text, position):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            value, position = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            raise VidwhenError(
                f"{path}, line {error.lineno}: is not valid JSON ({error.msg}). Correct that line."
            ) from error
        except (RecursionError, ValueError) as error:
            raise VidwhenError(
                f"{path}, line {line}: is nested too deeply, or has a number that is too long. "
                "Correct that line."
            ) from error
        yield line, value


def json_records(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """Records with their places, from JSON Lines or from one JSON array."""
    for line, value in json_values(path, text):
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value
