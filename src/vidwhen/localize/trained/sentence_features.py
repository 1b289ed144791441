"""Sentences' features that were computed beforehand, as Moment-DETR and Lighthouse publish them."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_archive
from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import quote
from vidwhen.datasets.labels import Example
from vidwhen.features.spec import FeatureSpec
from vidwhen.localize.trained.grid import Arrays, Grid

PRECOMPUTED = FeatureSpec("precomputed sentence features")
_ARRAY = "last_hidden_state"


class SentenceFeatures:
    """A folder of `qid<QID>.npz`, with a row for each token. Tokens have no letters or tags."""

    spec, contextual = PRECOMPUTED, True

    def __init__(self, folder: Path | None = None, examples: Iterable[Example] = ()) -> None:
        self._folder = folder
        self._qids = {example.text: example.qid for example in examples if example.qid}

    def tokens(self, sentence: str, most: int, width: int | None = None) -> NDArray[np.float32]:
        """[tokens, width]"""
        path = self._file(sentence)
        try:
            rows = np.asarray(read_archive(path, [_ARRAY])[0], np.float32)
        except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise VidwhenError(
                f"{path}: is not an npz file with `{_ARRAY}`. Extract it."
            ) from error
        if rows.ndim != 2 or not rows.size or not np.isfinite(rows).all():
            raise VidwhenError(f"{path}: `{_ARRAY}` must be finite numbers, as [tokens, width].")
        if rows.shape[1] != (width or rows.shape[1]):
            raise VidwhenError(
                f"{path}: is {rows.shape[1]} wide, and the other sentences' features are {width}. "
                "Extract them all in the same way."
            )
        return rows[:most]

    def query_arrays(self, sentence: str, grid: Grid, width: int) -> Arrays:
        rows = self.tokens(sentence, grid.words, width)
        padded = np.pad(rows, ((0, grid.words - len(rows)), (0, 0)))
        return grid.word_arrays([""] * len(rows), None) | {"words": padded}

    def _file(self, sentence: str) -> Path:
        if self._folder is None:
            raise VidwhenError("This model reads sentences' own features. Add --text-features DIR.")
        if (qid := self._qids.get(sentence)) is None or Path(qid).name != qid:
            raise VidwhenError(
                f"{self._folder}: its files are named by `qid`, and no label gives a usable one "
                f"for {quote(sentence)}."
            )
        plain = self._folder / f"{qid}.npz"  # as TACoS's are named
        return plain if plain.is_file() else self._folder / f"qid{qid}.npz"
