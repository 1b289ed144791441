"""The prepared encoder: frames and sentences to unit vectors in one space."""

import json
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import open_numpy
from vidwhen.core.errors import warn
from vidwhen.core.sentence import is_non_latin, quote
from vidwhen.encoders.base import EncoderInfo
from vidwhen.encoders.siglip.tokenizer import Tokenizer
from vidwhen.runtime.onnx import Session

FORMAT = 2
_SENTENCES_REMEMBERED = 8_192
MANIFEST, TOKEN_TABLE = "manifest.json", "tokens.npy"


@dataclass(frozen=True)
class Manifest:
    name: str
    id: str
    """A hash of the weights and the preprocessing."""
    precision: str
    side: int
    width: int
    text_length: int
    vocabulary: str
    format: int = FORMAT

    def write(self, folder: Path) -> None:
        """Written last, with the size of every other file, so that damage shows on reading."""
        sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
        (folder / MANIFEST).write_text(json.dumps(asdict(self) | {"sizes": sizes}, indent=1))

    @classmethod
    def read(cls, folder: Path) -> "Manifest | None":
        """None unless the folder is complete."""
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            sizes = fields.pop("sizes")
            intact = all((folder / name).stat().st_size == size for name, size in sizes.items())
            return cls(**fields) if intact else None
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None


def graph_path(folder: Path, tower: str, precision: str) -> Path:
    return folder / f"{tower}-{precision}.onnx"


class SiglipEncoder:
    """An `Encoder`. Each tower is loaded when it is first needed."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder = folder
        self.info = EncoderInfo(
            manifest.name, manifest.id, manifest.precision, manifest.side, manifest.width
        )
        self._tokenizer = Tokenizer(folder / manifest.vocabulary, manifest.text_length)
        self._sessions: dict[str, Session] = {}
        self._loading = threading.Lock()
        self._remembered = lru_cache(_SENTENCES_REMEMBERED)(self._embed_pieces)

    def embed_frame(self, pixels: NDArray[np.uint8], merged: float = 0) -> NDArray[np.float32]:
        """`merged` saves time: it is the share of tokens merged away at each of four depths."""
        share = np.array([merged], np.float32)
        return self._session("vision").unit_vector(pixels=pixels, merged=share)

    def embed_text(self, sentence: str) -> NDArray[np.float32]:
        pieces = self._tokenizer.pieces(sentence)
        if len(pieces) >= self._tokenizer.length:
            warn(
                f"{quote(sentence)} is too long for the encoder: only the first "
                f"{self._tokenizer.length - 1} of its {len(pieces)} word pieces are read."
            )
        if any(map(self._tokenizer.is_unknown, pieces)):
            warn(
                f"{quote(sentence)} has characters that {self.info.name} cannot read. "
                "The default encoder reads most languages."
            )
        elif is_non_latin(sentence):
            warn(
                "The encoder reads other scripts less well than English. "
                "If the answer looks wrong, ask again in English."
            )
        return self._remembered(tuple(pieces))

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Each word alone, as the mean of its pieces' rows in the text tower's embedding table."""
        table = self._token_table()
        vectors = np.zeros((len(words), table.shape[1]), np.float32)
        for vector, word in zip(vectors, words, strict=True):
            # After another word, because a word's first piece includes the space before it.
            if word and (pieces := self._tokenizer.pieces(f"a {word}")[1:]):
                vector[:] = table[pieces].mean(axis=0, dtype=np.float32)
        return vectors

    def _embed_pieces(self, pieces: tuple[int, ...]) -> NDArray[np.float32]:
        tokens = np.asarray(self._token_table()[self._tokenizer.pad(list(pieces))], np.float32)
        vector = self._session("text").unit_vector(tokens=tokens)
        vector.flags.writeable = False  # it is shared between callers
        return vector

    def _token_table(self) -> NDArray[np.float16]:
        """Mapped anew each time, so that the rows read do not stay resident."""
        table: NDArray[np.float16] = open_numpy(self._folder / TOKEN_TABLE)
        return table

    def _session(self, tower: str) -> Session:
        with self._loading:
            if tower not in self._sessions:
                graph = graph_path(self._folder, tower, self.info.precision)
                self._sessions[tower] = Session(graph)
            return self._sessions[tower]
