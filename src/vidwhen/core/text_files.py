"""Reading text and JSON files, however people's tools have saved them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, read_error, warn
from vidwhen.core.files import require_file

MAX_BYTES = 256 << 20
JSON_FAULTS = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What comes of using JSON that has not the shape expected."""

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# One Latin code page only: in a few rows, another can pass for it and turn ñ into ń.
LEGACY_ENCODINGS = (
    *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "cp950", "cp949"),
)


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    if require_file(path).st_size > limit:
        raise VidwhenError(f"{path}: is over the limit of {limit >> 20} MB. Split it.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise read_error(path, error) from error


def read_text(path: Path, limit: int = MAX_BYTES, legacy: Sequence[str] = LEGACY_ENCODINGS) -> str:
    return decode_text(path, read_bytes(path, limit), legacy)


def decode_text(path: Path, data: bytes, legacy: Sequence[str] = LEGACY_ENCODINGS) -> str:
    """The text, with every line ending as a newline. It is Unicode, or one of `legacy`."""
    encoding = encoding_of(data, legacy)
    not_text = VidwhenError(
        f"{path}: is not text in an encoding that can be told. Save it as UTF-8."
    )
    try:
        # Joined files carry a byte order mark in the middle, and DOS tools end on Ctrl-Z.
        text = data.decode(encoding).replace("\ufeff", "").rstrip("\0\x1a")
    except UnicodeDecodeError:
        raise not_text from None
    if "\0" in text:
        raise not_text
    if encoding not in _UNICODE:
        name = re.sub(r"^cp(?=\d{4}|874|9)", "Windows-", encoding)
        warn(f"{path}: is not UTF-8, and was read as {name}. If that is wrong, save it as UTF-8.")
    return re.sub("\r(?<!\r\r)\r*\n|\r", "\n", text) if "\r" in text else text


def encoding_of(data: bytes, legacy: Sequence[str] = LEGACY_ENCODINGS) -> str:
    import chardet

    # It names no encoding for what begins like a binary file, as "BMW drives past" does.
    return (
        chardet.detect(
            data, max_bytes=MAX_BYTES, include_encodings=(*_UNICODE, *legacy), compat_names=False
        )["encoding"]
        or "utf-8"
    )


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
