"""Starting from a saved model's weights."""

from pathlib import Path

import safetensors.torch

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.features.spec import FeatureSpec
from vidwhen.localize.trained.manifest import WEIGHTS, ModelManifest, damaged
from vidwhen.training.config import Layer, merge
from vidwhen.training.network import Network

_SHAPE = ("backbone", "clips", "words", "width", "heads", "centre", "contextual")


def inherited(given: Layer) -> Layer:
    """The settings, with the shape of the model that they start from, if they name one."""
    if not given.get("start_from"):
        return given
    folder = Path(given["start_from"])
    manifest = ModelManifest.read(folder)
    if manifest.taught and manifest.taught.names:
        warn(f"{folder}: the names that it was taught are not kept. Teach them again.")
    saved = manifest.training["config"]
    shape = {name: saved[name] for name in _SHAPE if name in saved}
    if changed := [name for name in shape if given.get(name, shape[name]) != shape[name]]:
        raise VidwhenError(
            f"{changed[0]}: {folder} has {shape[changed[0]]!r}, which fine-tuning cannot change."
        )
    options = {saved["backbone"]: saved["options"].get(saved["backbone"], {})}
    return merge(shape, {"options": options}, given)


def load_weights(network: Network, folder: Path, features: FeatureSpec, words: FeatureSpec) -> None:
    """Its scalers come too, since its weights expect inputs that are scaled as they were."""
    manifest = ModelManifest.read(folder)
    for kind, ours, theirs in (
        ("features", features, manifest.features.spec),
        ("word vectors", words, manifest.words),
    ):
        if ours.encoder_id != theirs.encoder_id:
            raise VidwhenError(f"{folder}: reads the {kind} of {theirs.name}, not of {ours.name}.")
    try:
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
    except (OSError, safetensors.SafetensorError) as error:
        raise damaged(folder, f"{WEIGHTS} cannot be read") from error
    except RuntimeError as error:
        raise VidwhenError(
            f"{folder}: its weights do not fit. Give features and word vectors of the widths that "
            "it was trained on, and use mmd-aae only if it did."
        ) from error
