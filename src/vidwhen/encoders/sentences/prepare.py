"""Turning a sentence encoder's checkpoint into a graph that runs fast, and checking it here."""

import hashlib
import shutil
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress
from vidwhen.encoders.sentences.encoder import GRAPH, ID, TOKEN_TABLE, SentenceEncoder
from vidwhen.encoders.sentences.graph import write_graph
from vidwhen.encoders.sentences.source import VOCABULARY
from vidwhen.runtime.checkpoint import Checkpoint

MIN_AGREEMENT = 0.99
"""The least cosine, on any trial, between the integer graph's vector and the float graph's."""

_TRIALS = ("rent", "We had to leave the flat before the winter came.", "Wo ist der Bahnhof?")


def prepare(checkpoint_folder: Path, folder: Path, progress: Progress) -> None:
    """Fill the empty `folder` with all that a `SentenceEncoder` needs without its checkpoint."""
    checkpoint = Checkpoint(checkpoint_folder, "a sentence encoder", "multilingual MiniLM")
    config, vocabulary = checkpoint.config, checkpoint_folder / VOCABULARY
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise checkpoint.unusable("it is not a BERT")
    if not vocabulary.is_file():
        raise checkpoint.unusable(f"it has no {VOCABULARY}")
    with progress("Preparing the sentence encoder (once)", 3) as advance:
        whole = hashlib.sha256()
        for path in (*checkpoint.shards, vocabulary):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        (folder / ID).write_text(whole.hexdigest())
        shutil.copyfile(vocabulary, folder / VOCABULARY)
        advance(1)
        checkpoint.write_table("embeddings.word_embeddings.weight", folder / TOKEN_TABLE)
        advance(1)
        try:
            _write_best_graph(checkpoint, folder)
        except (OSError, VidwhenError):
            raise
        except Exception as error:  # ONNX Runtime's errors have no closer common base
            raise checkpoint.unusable(f"it does not run ({str(error)[:200]})") from error
        advance(1)


def _write_best_graph(checkpoint: Checkpoint, folder: Path) -> None:
    """The integer graph if it agrees with the float one here; otherwise the float one."""

    def written(*, quantised: bool) -> NDArray[np.float32]:
        write_graph(checkpoint, folder / GRAPH, quantised=quantised)
        with closing(SentenceEncoder(folder)) as encoder:
            return encoder.embed(_TRIALS)

    expected = written(quantised=False)
    with suppress(Exception):  # a build of ONNX Runtime that lacks the integer operator
        if (expected * written(quantised=True)).sum(axis=1).min() >= MIN_AGREEMENT:
            return
    write_graph(checkpoint, folder / GRAPH, quantised=False)
