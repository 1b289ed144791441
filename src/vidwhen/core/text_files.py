"""Reading text and JSON files, however people's tools have saved them."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, read_error
from vidwhen.core.files import require_file

MAX_BYTES = 256 << 20
JSON_FAULTS = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What comes of using JSON that has not the shape expected."""

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LINE_END = re.compile("\r(?<!\r\r)\r*\n|\r|\n")
_encoding = ContextVar("encoding", default="utf-8")


@contextmanager
def text_encoding(name: str | None) -> Iterator[None]:
    """Within, a text file that is not Unicode is in this encoding. None changes nothing."""
    if name is not None:
        try:
            _encoding_of(b"", name)
        except (ValueError, TypeError, AttributeError):
            raise VidwhenError(
                f"There is no encoding {name!r}. Name one such as cp1252, cp1251 or shift_jis."
            ) from None
    before = _encoding.set(name or _encoding.get())
    try:
        yield
    finally:
        _encoding.reset(before)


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
    encoding = _encoding_of(data, _encoding.get())
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(_LINE_END.findall(error.object[: error.start].decode(encoding))) + 1
        raise VidwhenError(
            f"{path}, line {line}: is not {error.encoding.replace('charmap', encoding).upper()} "
            f"text (byte 0x{error.object[error.start]:02X}). Correct that line, save the file as "
            "UTF-8, or name its code page, as in --encoding cp1252."
        ) from None
    # Joined files carry a byte order mark in the middle, and DOS tools end on Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\0\x1a")
    if "\0" in text:
        raise VidwhenError(f"{path}: is not a text file. Save it as UTF-8 text.")
    return _LINE_END.sub("\n", text) if "\r" in text else text


def _encoding_of(data: bytes, named: str) -> str:
    import chardet

    # Code pages are never guessed: in a few rows one passes for another, and ż becomes ¿.
    found = chardet.detect(
        data,
        max_bytes=MAX_BYTES,
        include_encodings=(*_UNICODE, named),
        compat_names=False,
        no_match_encoding=named,
    )
    return found["encoding"] or named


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
