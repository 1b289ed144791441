"""The prepared encoder: frames and sentences to unit vectors in one space."""

import json
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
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
_STATES = "states"
MANIFEST, TOKEN_TABLE = "manifest.json", "tokens.npy"


@dataclass(frozen=True)
class Manifest:
    """What a prepared folder holds."""

    name: str
    id: str
    """A hash of the weights and the preprocessing."""
    precision: str
    side: int
    width: int
    text_length: int
    vocabulary: str
    variant: str = ""

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        stored = json.loads((folder / MANIFEST).read_bytes())
        return cls(**{key.name: stored[key.name] for key in fields(cls) if key.name in stored})


def graph_path(folder: Path, tower: str, precision: str) -> Path:
    return folder / f"{tower}-{precision}.onnx"


class _Towers:
    """The graphs and the token table. Each tower is loaded when it is first needed."""

    def __init__(self, folder: Path, precision: str) -> None:
        self._folder, self._precision = folder, precision
        self._sessions: dict[str, Session] = {}
        self._loading = threading.Lock()

    def session(self, tower: str) -> Session:
        with self._loading:
            if tower not in self._sessions:
                path = graph_path(self._folder, tower, self._precision)
                if tower == _STATES and not path.exists():
                    # Imported here: a search should not wait for it.
                    from vidwhen.encoders.siglip.token_graph import write_token_graph

                    write_token_graph(graph_path(self._folder, "text", self._precision), path)
                # Optimising the text tower takes longer than reading a sentence, and saves a tenth.
                is_light = tower == "text" and self._precision == "int8"
                self._sessions[tower] = Session(path, optimise=not is_light)
            return self._sessions[tower]

    def token_table(self) -> NDArray[np.float16]:
        """Mapped anew each time, so that the rows read do not stay resident."""
        table: NDArray[np.float16] = open_numpy(self._folder / TOKEN_TABLE)
        return table

    def embed_ids(self, ids: tuple[int, ...]) -> NDArray[np.float32]:
        tokens = np.asarray(self.token_table()[list(ids)], np.float32)
        vector = self.session("text").unit_vector(tokens=tokens)
        vector.flags.writeable = False  # it is shared between callers
        return vector

    def states(self, ids: tuple[int, ...], count: int) -> NDArray[np.float32]:
        """Those of the first `count` tokens, each standardised."""
        tokens = np.asarray(self.token_table()[list(ids)], np.float32)
        states = self.session(_STATES).run(tokens=tokens)[0][:count]
        return np.asarray((states - states.mean(1, keepdims=True)) / states.std(1, keepdims=True))

    def close(self) -> None:
        while self._sessions:
            self._sessions.popitem()[1].close()


class SiglipEncoder:
    """An `Encoder`. It lets go of its files when it is closed, or nothing refers to it."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.info = EncoderInfo(
            **{key.name: getattr(manifest, key.name) for key in fields(EncoderInfo)}
        )
        self._tokenizer = Tokenizer(folder / manifest.vocabulary, manifest.text_length)
        self._towers = _Towers(folder, manifest.precision)
        self._remembered = lru_cache(_SENTENCES_REMEMBERED)(self._towers.embed_ids)
        self._states = lru_cache(_SENTENCES_REMEMBERED)(self._towers.states)

    def embed_frame(self, pixels: NDArray[np.uint8], merged: float = 0) -> NDArray[np.float32]:
        """`merged` saves time: it is the share of tokens merged away at each of four depths."""
        share = np.array([merged], np.float32)
        return self._towers.session("vision").unit_vector(pixels=pixels, merged=share)

    def embed_text(self, sentence: str) -> NDArray[np.float32]:
        self._towers.session("text")  # first, since the vocabulary may still be loading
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
        return self._remembered(tuple(self._tokenizer.pad(pieces).tolist()))

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Each word alone, as the mean of its pieces' rows in the text tower's embedding table."""
        table = self._towers.token_table()
        vectors = np.zeros((len(words), table.shape[1]), np.float32)
        for vector, word in zip(vectors, words, strict=True):
            if pieces := self._later_pieces(word):
                vector[:] = table[pieces].mean(axis=0, dtype=np.float32)
        return vectors

    def embed_in_context(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The mean of a word's pieces' states in the text tower. Words past its end are zeros."""
        pieces = [self._tokenizer.pieces(words[0]), *map(self._later_pieces, words[1:])]
        joined = [piece for word in pieces for piece in word][: self._tokenizer.length - 1]
        states = self._states(tuple(self._tokenizer.pad(joined).tolist()), len(joined))
        vectors = np.zeros((len(words), states.shape[1]), np.float32)
        by_word = np.split(states, np.cumsum(list(map(len, pieces)))[:-1])
        for vector, rows in zip(vectors, by_word, strict=True):
            if len(rows):
                vector[:] = rows.mean(axis=0)
        return vectors

    def _later_pieces(self, word: str) -> list[int]:
        """As after another word, because a word's first piece includes the space before it."""
        return self._tokenizer.pieces(f"a {word}")[1:]

    def close(self) -> None:
        self._towers.close()
