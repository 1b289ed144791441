"""Pairing a localizer with features that it can read."""

import os
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.datasets.labels import Example, Labels
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.load import load_encoder
from vidwhen.features.encoded import open_encoder
from vidwhen.features.quality import DEFAULT_QUALITY
from vidwhen.features.sources import FeatureSource, PublishedFeatures, RawVideos, locate_videos
from vidwhen.localize.base import Localizer
from vidwhen.localize.trained.manifest import ModelManifest
from vidwhen.localize.trained.matching import check_features
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.zero_shot.localizer import training_free


@dataclass(frozen=True)
class ModelOptions:
    """What the user has named. Whatever is left out follows the model, or the defaults."""

    model: Path | None = None
    quality: str | None = None
    encoder: str | os.PathLike[str] | None = None
    features: Path | None = None
    stride: float | None = None


def for_raw_video(
    choices: ModelOptions, video: Path, progress: Progress = silent
) -> tuple[Localizer, Encoder, str]:
    """The localizer, and the encoder and quality that its features need."""
    if choices.model is None:
        encoder = open_encoder(choices.encoder, video, progress)
        return training_free(encoder), encoder, choices.quality or DEFAULT_QUALITY
    origin = ModelManifest.read(choices.model).features.origin
    if not origin.encoder_id:
        raise VidwhenError(
            f"{choices.model}: was trained on the features {origin.name}, which vidwhen cannot "
            "make from video. Use `predict` or `eval` with --features, or train on raw video."
        )
    encoder = open_encoder(choices.encoder or origin.name, video, progress)
    model = TrainedModel(choices.model, choices.encoder, progress)
    return model, encoder, choices.quality or origin.quality or DEFAULT_QUALITY


def for_labels(
    choices: ModelOptions, labels: Labels, progress: Progress = silent
) -> tuple[list[Example], FeatureSource, Localizer]:
    if choices.features is None:
        examples = locate_videos(labels)
        localizer, encoder, quality = for_raw_video(choices, Path(examples[0].video), progress)
        return examples, RawVideos(encoder, quality), localizer
    if choices.model:
        trained = ModelManifest.read(choices.model).features
        source = PublishedFeatures(choices.features, choices.stride, trained.stride)
        check_features(choices.model, trained, source, labels.examples)
        return labels.examples, source, TrainedModel(choices.model, choices.encoder, progress)
    source = PublishedFeatures(choices.features, choices.stride)
    if source.origin.encoder_id:
        encoder = load_encoder(choices.encoder or source.origin.name, progress)
        if encoder.info.id == source.origin.encoder_id:
            return labels.examples, source, training_free(encoder)
    raise VidwhenError(
        f"{choices.features}: no text encoder matches these features, so they cannot be searched "
        "without training. Name a model that was trained on them with --model."
    )
