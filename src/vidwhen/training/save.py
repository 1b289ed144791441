"""Writing a model folder, with its graph checked against torch."""

import io
import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from vidwhen.core.errors import VidwhenError
from vidwhen.localize.trained.grid import LETTERS, Grid
from vidwhen.localize.trained.manifest import CURVES, GRAPH, HISTORY, WEIGHTS, ModelManifest
from vidwhen.runtime.onnx import Session
from vidwhen.training.config import Config, make_config
from vidwhen.training.network import FeatureScaler, Network
from vidwhen.training.registry import is_import_path

_TOLERANCE = 2e-3


def write_network(network: Network, folder: Path, grid: Grid | None = None) -> None:
    """`grid` is needed if it gives the network extra inputs."""
    network = network.cpu().eval()
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(network.state_dict()))
    buffer: Any = io.BytesIO()
    trials = [_trial_inputs(network, share, grid) for share in (1, 0.4)]
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # The tracing exporter: it is many times faster, and the check below covers its risks.
        torch.onnx.export(
            network, trials[0], buffer, input_names=network.inputs, opset_version=18, dynamo=False
        )
        (folder / GRAPH).write_bytes(buffer.getvalue())
        session = Session(folder / GRAPH, on_cpu=True)
        for trial in trials:
            arrays = {
                name: tensor.numpy() for name, tensor in zip(network.inputs, trial, strict=True)
            }
            outputs = session.run(**{name: arrays[name] for name in session.shapes})
            for ours, theirs in zip(outputs, network(*trial), strict=True):
                if not np.allclose(ours, theirs.numpy(), _TOLERANCE, _TOLERANCE):
                    raise VidwhenError(
                        f"The ONNX graph of {type(network.backbone).__name__} disagrees with "
                        "torch, so no model was saved. Make sure that its steps do not branch on "
                        "a tensor's values."
                    )


def _trial_inputs(network: Network, share: float, grid: Grid | None) -> tuple[torch.Tensor, ...]:
    """Random inputs of the usual size, of which `share` is real and the rest padding."""
    shape, random = network.backbone.shape, torch.Generator().manual_seed(0)

    def items(count: int, scaler: FeatureScaler) -> tuple[torch.Tensor, torch.Tensor]:
        noise = torch.randn(1, count, len(scaler.mean), generator=random)
        return scaler.mean + noise / scaler.gain, torch.arange(count)[None] < share * count

    clips, words = items(shape.clips, network.clip_scaler), items(shape.words, network.word_scaler)
    letters = torch.randint(256, (1, shape.words, LETTERS), generator=random, dtype=torch.uint8)
    places = torch.arange(shape.words)[None]
    inputs = (
        *clips,
        *words,
        letters,
        places // 2,
        places % 5,
        torch.linspace(0, 1, shape.clips)[None],
    )
    extra = grid.trial_inputs(share) if grid else {}
    return *inputs, *(torch.from_numpy(array[None]) for array in extra.values())


def read_network(folder: Path, config: Config | None = None) -> Network:
    """`config` is the one that it was trained with. It is needed if that names code."""
    manifest = ModelManifest.read(folder)
    if config is None:
        saved = manifest.training["config"]
        if any(map(is_import_path, [saved["backbone"], *saved["methods"]])):
            raise VidwhenError(f"{folder}: names code, which is never imported on a model's word.")
        config = make_config(saved)
    network = Network(
        config, manifest.features.width, manifest.word_width, manifest.grid.extra_inputs
    )
    network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
    return network.eval()


def write_history(history: Sequence[dict[str, Any]], best_epoch: int | None, folder: Path) -> None:
    from vidwhen.evaluation.figures import saved_figure

    (folder / HISTORY).write_text(json.dumps(history, indent=1))
    epochs = [entry["epoch"] for entry in history]
    with saved_figure(folder / CURVES, 10, 3.8) as figure:
        titles = {"losses": "Training losses", "validation": "Validation (%)"}
        titles = {group: title for group, title in titles.items() if history[0][group]}
        for place, (group, title) in enumerate(titles.items(), 1):
            axes = figure.add_subplot(1, len(titles), place)
            for name in history[0][group]:
                axes.plot(epochs, [entry[group][name] for entry in history], ".-", label=name)
            if best_epoch:
                axes.axvline(best_epoch, color="grey", linestyle=":", label="kept")
            axes.set(title=title, xlabel="epoch", ylim=(0, None))
            axes.locator_params("x", integer=True)
            axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
