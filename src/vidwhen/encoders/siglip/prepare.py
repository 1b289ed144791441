"""Turning a checkpoint into graphs that run fast, and checking them on this machine."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Advance, Progress
from vidwhen.encoders.siglip.checkpoint import SiglipCheckpoint
from vidwhen.encoders.siglip.encoder import TOKEN_TABLE, Manifest, SiglipEncoder, graph_path
from vidwhen.encoders.siglip.towers import write_text_graph, write_vision_graph
from vidwhen.runtime.onnx import gpu_provider, worker_count

MIN_AGREEMENT = 0.99
"""The least cosine, on any probe, between the integer graph's vector and the float graph's."""

_TRIALS = 4
_SENTENCES = ("a man is talking", "a dog runs across a field", "a red car", "people in a kitchen")
_TABLE = "text_model.embeddings.token_embedding.weight"


def prepare(name: str, checkpoint_folder: Path, folder: Path, progress: Progress) -> None:
    """Fill the empty `folder` with all that a `SiglipEncoder` needs without its checkpoint."""
    checkpoint = SiglipCheckpoint(checkpoint_folder)
    # The amounts are rough shares of the time taken.
    with progress("Preparing the encoder (once)", 55) as advance:
        manifest = Manifest(
            name=name,
            id=checkpoint.digest(),
            precision="float32",
            side=checkpoint.vision.image_size,
            width=checkpoint.vision.hidden_size,
            text_length=checkpoint.text.max_position_embeddings,
            vocabulary=checkpoint.vocabulary.name,
            variant=checkpoint.variant,
        )
        shutil.copyfile(checkpoint.vocabulary, folder / manifest.vocabulary)
        advance(5)
        checkpoint.write_table(_TABLE, folder / TOKEN_TABLE)
        advance(5)
        try:
            manifest = _write_best_graphs(checkpoint, folder, manifest, advance)
        except (OSError, VidwhenError):
            raise
        except Exception as error:  # ONNX Runtime's errors have no closer common base
            raise checkpoint.unusable(f"it does not run ({str(error)[:200]})") from error
        manifest.write(folder)


def _write_best_graphs(
    checkpoint: SiglipCheckpoint, folder: Path, exact: Manifest, advance: Advance
) -> Manifest:
    """The integer graphs if they agree with the float ones here; otherwise the float ones."""
    _write_graphs(checkpoint, folder, exact.precision)
    advance(10)
    expected = _trial_embeddings(SiglipEncoder(folder, exact))
    advance(15)
    if gpu_provider():
        advance(20)
        return exact
    quantised = replace(exact, precision="int8")
    _write_graphs(checkpoint, folder, quantised.precision)
    advance(12)
    try:
        agreement = float(
            (expected * _trial_embeddings(SiglipEncoder(folder, quantised))).sum(axis=1).min()
        )
    except Exception:  # a build of ONNX Runtime that lacks the integer operator
        agreement = 0.0
    advance(8)
    kept, dropped = (quantised, exact) if agreement >= MIN_AGREEMENT else (exact, quantised)
    if kept is exact:
        warn(
            f"On this machine the fast 8-bit form of {exact.name} disagrees with the exact one "
            f"(cosine {agreement:.3f}). The exact one is used, at about half the speed."
        )
    for path in folder.glob(f"*-{dropped.precision}.*"):
        path.unlink()
    return kept


def _write_graphs(checkpoint: SiglipCheckpoint, folder: Path, precision: str) -> None:
    quantised = precision == "int8"
    write_vision_graph(checkpoint, graph_path(folder, "vision", precision), quantised=quantised)
    write_text_graph(checkpoint, graph_path(folder, "text", precision), quantised=quantised)


def _trial_embeddings(encoder: SiglipEncoder) -> NDArray[np.float32]:
    pictures = [synthetic_picture(encoder.info.side, seed) for seed in range(_TRIALS)]
    with closing(encoder), ThreadPoolExecutor(worker_count()) as pool:
        return np.stack(
            [
                *pool.map(encoder.embed_frame, pictures),
                *pool.map(encoder.embed_text, _SENTENCES),
            ]
        )


def synthetic_picture(side: int, seed: int) -> NDArray[np.uint8]:
    """Overlapping discs of all sizes, which have much the statistics of a photograph."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:side, :side] / side
    picture = np.full((side, side, 3), 128.0)
    for radius in np.sort(0.015 / random.uniform(0.02, 1, 120))[::-1]:
        inside = (x - random.random()) ** 2 + (y - random.random()) ** 2 < radius**2
        picture[inside] = random.uniform(0, 255) + random.normal(0, 40, 3)
    return np.asarray((picture + random.normal(0, 3, picture.shape)).clip(0, 255), np.uint8)
