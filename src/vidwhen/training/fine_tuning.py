"""Starting from a saved model's weights."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.torch

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.sentence import quote
from vidwhen.features.spec import FeatureSpec
from vidwhen.localize.trained.manifest import WEIGHTS, ModelManifest, damaged
from vidwhen.localize.trained.private import sentence_digest
from vidwhen.localize.trained.taught import Neighbourhood, Taught
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.training.config import Layer, merge
from vidwhen.training.neighbourhoods import sentence_digests, sentences_like
from vidwhen.training.network import Network
from vidwhen.training.registry import is_import_path

_DIGEST = re.compile("[0-9a-f]{16}")
_SHAPE = ("backbone", "clips", "words", "width", "heads", "centre", "contextual")


def inherited(given: Layer) -> Layer:
    """The settings, with the shape of the model that they start from, if they name one."""
    if not given.get("start_from"):
        return given
    folder = Path(given["start_from"])
    manifest = ModelManifest.read(folder)
    saved = manifest.training["config"]
    if is_import_path(backbone := str(saved["backbone"])) and given.get("backbone") != backbone:
        raise VidwhenError(
            f"{folder}: was made with the backbone {quote(backbone, 200)}, and code is never "
            "imported on a model's word. If you trust it, name it with --backbone."
        )
    shape = {name: saved[name] for name in _SHAPE if name in saved}
    if changed := [name for name in shape if given.get(name, shape[name]) != shape[name]]:
        raise VidwhenError(
            f"{changed[0]}: {folder} has {shape[changed[0]]!r}, which fine-tuning cannot change."
        )
    options = {saved["backbone"]: saved["options"].get(saved["backbone"], {})}
    return merge(shape, {"options": options}, given)


def taught_further(taught: Taught, sentences: Sequence[str], scorer: ZeroShotLocalizer) -> Taught:
    """It keeps its names, and its network answers these sentences as well as the earlier ones."""
    if named := {name.text for text in sentences if (name := taught.name_for(text))}:
        warn(
            f"{', '.join(map(quote, sorted(named)))}: kept as it was taught. To improve a name, "
            "train on all of its labels, without --start-from."
        )
    both = [near for near in (taught.similar, sentences_like(sentences, scorer)) if near]
    similar = None
    if both:
        prototypes = np.concatenate([near.prototypes for near in both])
        similar = Neighbourhood(prototypes, min(near.least_similarity for near in both))
    # Models were once saved with the sentences themselves.
    earlier = {key if _DIGEST.fullmatch(key) else sentence_digest(key) for key in taught.sentences}
    return replace(taught, sentences=sentence_digests(sentences) | earlier, similar=similar)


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
