"""Turning DETR's checkpoint into a graph that runs fast, and checking it on this machine."""

import json
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress
from vidwhen.encoders.detr.detector import GRAPH, NAMES
from vidwhen.encoders.detr.resnet import Range, ResNet
from vidwhen.encoders.detr.transformer import Transformer
from vidwhen.encoders.siglip.prepare import synthetic_picture
from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import Graph
from vidwhen.runtime.onnx import Session, gpu_provider

MIN_AGREEMENT = 0.95
"""The least cosine between the integer ResNet's features and the float one's."""

_TRIALS, _TRIAL_SIDE = 8, 320


def prepare(checkpoint_folder: Path, folder: Path, progress: Progress) -> None:
    """Fill the empty `folder` with all that a `DetrDetector` needs without its checkpoint."""
    checkpoint = open_checkpoint(checkpoint_folder)
    with progress("Preparing the detector (once)", 2) as advance:
        try:
            ranges = None if gpu_provider() else _working_ranges(checkpoint, folder / GRAPH)
            advance(1)
            write_detector(checkpoint, folder, ranges)
        except (OSError, VidwhenError):
            raise
        except Exception as error:  # ONNX Runtime's errors have no closer common base
            raise checkpoint.unusable(f"it does not run ({str(error)[:200]})") from error
        advance(1)


def open_checkpoint(folder: Path) -> Checkpoint:
    checkpoint = Checkpoint(folder, "a detector", "DETR ResNet-50")
    expected = {"model_type": "detr", "backbone": "resnet50", "dilation": False}
    expected |= {"position_embedding_type": "sine", "activation_function": "relu"}
    for setting, value in expected.items():
        if checkpoint.config.get(setting) != value:
            raise checkpoint.unusable(f"its {setting} is not {value}")
    return checkpoint


def write_detector(checkpoint: Checkpoint, folder: Path, ranges: dict[str, Range] | None) -> None:
    """In 8 bits if `ranges` are given."""
    graph = Graph(folder / GRAPH, quantised=ranges is not None)
    features = ResNet(graph, checkpoint, ranges).features(_pixels(graph))
    graph.save(*Transformer(graph, checkpoint).outputs(features))
    names, classes = checkpoint.config["id2label"], checkpoint.shape("class_labels_classifier.bias")
    (folder / NAMES).write_text(json.dumps([names[str(n)] for n in range(classes[0] - 1)]))


def _pixels(graph: Graph) -> str:
    return graph.input("pixels", np.uint8, ("height", "width", 3))


def _working_ranges(checkpoint: Checkpoint, scratch: Path) -> dict[str, Range] | None:
    """The range of each layer, unless the integer graph made from them is wrong here."""
    pictures = [synthetic_picture(_TRIAL_SIDE, seed) for seed in range(_TRIALS)]
    graph = Graph(scratch, quantised=False)
    resnet = ResNet(graph, checkpoint, None)
    features = resnet.features(_pixels(graph))
    layers = resnet.layers.values()
    graph.save(
        features,
        *(graph.op("ReduceMax", graph.op("Abs", layer)) for layer in layers),
        *(graph.op("GlobalAveragePool", layer) for layer in layers),
    )
    with closing(Session(scratch)) as session:
        exact, *seen = zip(*(session.run(pixels=picture) for picture in pictures), strict=True)
    ranges = {
        name: Range(float(np.max(peaks)), np.mean(means, axis=0).ravel())
        for name, peaks, means in zip(resnet.layers, seen, seen[len(layers) :], strict=False)
    }

    graph = Graph(scratch, quantised=True)
    graph.save(ResNet(graph, checkpoint, ranges).features(_pixels(graph)))
    # A build of ONNX Runtime may lack the integer operators.
    with suppress(Exception), closing(Session(scratch)) as session:
        rough = session.run(pixels=pictures[0])[0]
        lengths = np.linalg.norm(rough) * np.linalg.norm(exact[0])
        if np.vdot(rough, exact[0]) >= MIN_AGREEMENT * lengths:
            return ranges
    warn(
        "On this machine the fast 8-bit form of the detector disagrees with the exact one. "
        "The exact one is used, at about half the speed."
    )
    return None
