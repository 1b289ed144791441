"""Frozen word vectors: a text encoder's, or a table such as GloVe."""

import io
import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import open_numpy
from vidwhen.core.errors import VidwhenError, read_error
from vidwhen.core.files import require_file
from vidwhen.encoders.base import Encoder
from vidwhen.features.spec import FeatureSpec
from vidwhen.localize.trained.manifest import WORD_LIST, WORD_TABLE, damaged

_MAX_LINE_BYTES = 1 << 17


class WordVectors(Protocol):
    """Vectors for the words that a trained model reads."""

    spec: FeatureSpec
    contextual: bool
    """Then it must be given one whole sentence at a time."""

    def __call__(self, words: Sequence[str]) -> NDArray[np.float32]:
        """[words, width]. A word that is not known is all zeros."""


class EncoderWords:
    """From the text encoder's embedding table, or, if contextual, from its last layer."""

    def __init__(self, encoder: Encoder, contextual: bool = False) -> None:
        self._encoder, self.contextual = encoder, contextual
        self.spec = FeatureSpec(encoder.info.name, encoder.info.id)

    def __call__(self, words: Sequence[str]) -> NDArray[np.float32]:
        if self.contextual:
            return self._encoder.embed_in_context(words)
        return self._encoder.embed_words(words)


class WordTable:
    """From a file such as GloVe's. A model folder keeps its own copy."""

    contextual = False

    def __init__(self, name: str, words: Sequence[str], table: NDArray[np.float16]) -> None:
        self.spec, self._table = FeatureSpec(name), table
        self._rows = {word: row for row, word in enumerate(words)}

    def __call__(self, words: Sequence[str]) -> NDArray[np.float32]:
        rows = np.array([self._rows.get(word, -1) for word in words])
        return np.asarray(self._table[rows] * (rows >= 0)[:, None], np.float32)

    def save(self, folder: Path) -> None:
        (folder / WORD_LIST).write_text(json.dumps(list(self._rows)), "utf-8")
        buffer = io.BytesIO()
        np.save(buffer, self._table)
        (folder / WORD_TABLE).write_bytes(buffer.getvalue())

    @classmethod
    def load(cls, folder: Path, name: str) -> "WordTable":
        try:
            words = json.loads((folder / WORD_LIST).read_bytes())
            return cls(name, words, open_numpy(folder / WORD_TABLE))
        except (OSError, ValueError) as error:
            raise damaged(folder, "its word vectors cannot be read") from error

    @classmethod
    def read_glove(cls, path: Path, needed: Collection[str], spare: int) -> "WordTable":
        """The needed words and the file's first `spare`, which are its most frequent."""
        require_file(path)
        rows: dict[str, NDArray[np.float16]] = {}
        width = 0
        try:
            with path.open("rb") as file:
                lines = iter(lambda: file.readline(_MAX_LINE_BYTES), b"")
                for number, line in enumerate(lines, 1):
                    word, *rest = line.removeprefix(b"\xef\xbb\xbf").split(None, 1) or [b""]
                    name = word.decode(errors="replace").lower()
                    if (
                        not rest
                        or name in rows
                        or (width and number > spare and name not in needed)
                    ):
                        continue
                    values = rest[0].split()
                    if not width and len(values) == 1:
                        continue  # word2vec's header: the count and the width
                    width = width or len(values)
                    if len(values) > width:
                        continue  # GloVe's largest file has a few entries with spaces in them
                    rows[name] = _parse_vector(values, width, f"{path}, line {number}")
        except OSError as error:
            raise read_error(path, error) from error
        if not rows.keys() & needed:
            raise VidwhenError(f"{path}: has none of the labels' words. Name a GloVe text file.")
        return cls(path.name, list(rows), np.stack(list(rows.values())))


def _parse_vector(values: list[bytes], width: int, place: str) -> NDArray[np.float16]:
    try:
        vector = np.array(values, np.float64)
        if len(vector) < width or not (np.abs(vector) < 6e4).all():
            raise ValueError
    except ValueError:
        raise VidwhenError(
            f"{place}: is not a word and {width} numbers. Name an unzipped, UTF-8 GloVe text file."
        ) from None
    return vector.astype(np.float16)
