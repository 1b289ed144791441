"""Turning the checkpoint into a tower that runs without it."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress
from vidwhen.encoders.gemma.picture_graph import write_picture_graph
from vidwhen.encoders.gemma.sound_graph import write_sound_graph
from vidwhen.encoders.gemma.source import VOCABULARY
from vidwhen.encoders.gemma.text import GRAPH, ID, TOKEN_TABLE
from vidwhen.encoders.gemma.text_graph import write_text_graph
from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import Graph
from vidwhen.runtime.onnx import Session


def prepare_text(checkpoint_folder: Path, folder: Path, progress: Progress) -> None:
    checkpoint, vocabulary = _open(checkpoint_folder), checkpoint_folder / VOCABULARY
    if not vocabulary.is_file():
        raise checkpoint.unusable(f"it has no {VOCABULARY}")
    with progress("Preparing the model of meanings (once)", 3) as advance:
        whole = hashlib.sha256()
        for path in (*checkpoint.shards, vocabulary):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        (folder / ID).write_text(whole.hexdigest())
        shutil.copyfile(vocabulary, folder / VOCABULARY)
        advance(1)
        checkpoint.write_table("language_model.embed_tokens.weight", folder / TOKEN_TABLE)
        advance(1)
        _write(write_text_graph, checkpoint, folder)
        advance(1)


def prepare_sound(checkpoint_folder: Path, folder: Path, progress: Progress) -> None:
    with progress("Preparing the model of sounds (once)", 1) as advance:
        _write(write_sound_graph, _open(checkpoint_folder), folder)
        advance(1)


def prepare_picture(checkpoint_folder: Path, folder: Path, progress: Progress) -> None:
    with progress("Preparing the model for a second look (once)", 1) as advance:
        _write(write_picture_graph, _open(checkpoint_folder), folder)
        advance(1)


def _open(folder: Path) -> Checkpoint:
    checkpoint = Checkpoint(folder, "the second model", "EmbeddingGemma 2")
    if checkpoint.config.get("model_type") != "embedding_gemma2":
        raise checkpoint.unusable("it is another kind of model")
    return checkpoint


def _write(write_graph: Callable[..., None], checkpoint: Checkpoint, folder: Path) -> None:
    try:
        write_graph(checkpoint, folder / GRAPH, quantised=_integers_work(folder / GRAPH))
    except (OSError, VidwhenError):
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise checkpoint.unusable(f"its settings are incomplete ({error})") from error


def _integers_work(path: Path) -> bool:
    """On this processor. One layer is tried: a whole tower in floats takes over a gigabyte."""
    x, weight = np.random.default_rng(0).standard_normal((2, 64, 512), np.float32)
    graph = Graph(path, quantised=True)
    graph.save(graph.linear(graph.input("x", np.float32, x.shape), weight))
    try:
        with Session(path, on_cpu=True) as session:
            (product,) = session.run(x=x)
    except Exception:  # a build of ONNX Runtime that lacks the integer operator
        return False
    return bool(np.linalg.norm(product - x @ weight.T) < 0.03 * np.linalg.norm(x @ weight.T))
