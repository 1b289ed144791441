"""The prepared model: a frame and a question to the log-odds of "Yes"."""

import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import open_numpy
from vidwhen.runtime.onnx import Session
from vidwhen.verifier.prompt import Prompt

VISION, LANGUAGE = "vision.onnx", "language.onnx"
TOKEN_TABLE, VOCABULARY = "tokens.npy", "tokenizer.json"

MERGED = 0.3
"""The share of patches merged away at each of three depths, which halves a frame's cost."""

FrameTokens = NDArray[np.float16]
"""[tokens, width]: a frame as the language model reads it."""
Prefix = NDArray[np.float32]
"""The keys and values of the prompt, up to the sentence."""


class SmolVlm:
    """Safe to call from several threads. Each graph is loaded when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.id = folder.name
        """Differs between checkpoints and precisions."""
        self.prompt = Prompt(folder / VOCABULARY)
        self._sessions: dict[str, Session] = {}
        self._loading = {VISION: threading.Lock(), LANGUAGE: threading.Lock()}

    @property
    def side(self) -> int:
        """It takes square pictures of this many pixels a side."""
        return int(self._session(VISION).shapes["pixels"][0])

    def see(self, pixels: NDArray[np.uint8], merged: float = MERGED) -> FrameTokens:
        """Rounded as the cache rounds, so that a cold answer equals a warm one."""
        share = np.array([merged], np.float32)
        (tokens,) = self._session(VISION).run(pixels=pixels, merged=share)
        return tokens.astype(np.float16)

    def prefix(self, frame: FrameTokens) -> Prefix:
        before, after = map(self._embed, (self.prompt.before_frame, self.prompt.after_frame))
        session = self._session(LANGUAGE)
        layers, heads, _, width = session.shapes["past"]
        nothing = np.empty((layers, heads, 0, width), np.float32)
        return session.run(tokens=np.concatenate([before, frame, after]), past=nothing)[1]

    def ask(self, prefix: Prefix, question: tuple[int, ...]) -> float:
        """One question a run, so that an answer never depends on what else is asked."""
        log_odds, _ = self._session(LANGUAGE).run(tokens=self._embed(list(question)), past=prefix)
        return float(log_odds.item())

    def load_language(self) -> None:
        """Ahead of need, since it takes a second."""
        self._session(LANGUAGE)

    def _embed(self, ids: list[int]) -> NDArray[np.float32]:
        return np.asarray(open_numpy(self._folder / TOKEN_TABLE)[ids], np.float32)

    def _session(self, graph: str) -> Session:
        with self._loading[graph]:
            if graph not in self._sessions:
                # Optimising the language graph takes 0.4 s, and makes it no quicker.
                self._sessions[graph] = Session(self._folder / graph, optimise=graph == VISION)
            return self._sessions[graph]
