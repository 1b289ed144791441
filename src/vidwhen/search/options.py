"""Pairing a localizer with features that it can read."""

import os
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.datasets.labels import Example, Labels
from vidwhen.encoders.base import Encoder
from vidwhen.features.close_look import CloseLook
from vidwhen.features.encoded import open_encoder, require_encoder
from vidwhen.features.quality import Quality, quality_named
from vidwhen.features.sources import FeatureSource, PublishedFeatures, RawVideos, locate_videos
from vidwhen.localize.base import Localizer
from vidwhen.localize.trained.load import open_model
from vidwhen.localize.trained.manifest import ModelManifest
from vidwhen.localize.trained.matching import check_features
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.search.plan import Models


@dataclass(frozen=True)
class ModelOptions:
    """What the user has named. Whatever is left out follows the model, or the defaults."""

    model: Path | None = None
    quality: str | None = None
    encoder: str | os.PathLike[str] | None = None
    features: Path | None = None
    stride: float | None = None
    text_features: Path | None = None

    def __post_init__(self) -> None:
        quality_named(self.quality)
        if self.text_features and not (self.model and self.features):
            raise VidwhenError("--text-features goes with --model and --features.")


def choose_models(
    model: Path | None,
    encoder: Encoder,
    quality: Quality,
    choice: str | os.PathLike[str] | None,
    progress: Progress,
) -> Models:
    """A trained model brings its own scorer, so that its answers never change."""
    look = CloseLook(encoder, quality.name, progress)
    if model is None:
        scorer = ZeroShotLocalizer(encoder, progress=progress)
        return Models(scorer, scorer, look, encoder)
    trained = open_model(model, choice, progress)
    return Models(trained, trained.scorer, look, encoder)


def for_raw_video(
    options: ModelOptions, video: Path, progress: Progress = silent
) -> tuple[Models, Encoder, Quality]:
    """The models, and the encoder and quality that their features need."""
    choice, quality = options.encoder, quality_named(options.quality)
    if options.model:
        spec = ModelManifest.read(options.model).features.spec
        if not spec.encoder_id:
            raise VidwhenError(
                f"{options.model}: was trained on the features {spec.name}, which vidwhen cannot "
                "make from video. Use `predict` or `eval` with --features, or train on raw video."
            )
        choice = choice or spec.name
        quality = quality if options.quality else spec.quality or quality
    encoder = open_encoder(choice, video, progress)
    return choose_models(options.model, encoder, quality, choice, progress), encoder, quality


def for_labels(
    options: ModelOptions, labels: Labels, progress: Progress = silent
) -> tuple[list[Example], FeatureSource, Localizer]:
    if options.features is None:
        examples = locate_videos(labels)
        models, encoder, quality = for_raw_video(options, Path(examples[0].video), progress)
        assert models.localizer
        return examples, RawVideos(encoder, quality), models.localizer
    if options.model:
        trained = ModelManifest.read(options.model).features
        source = PublishedFeatures(options.features, options.stride, trained.stride)
        check_features(options.model, trained, source, labels.examples)
        model = open_model(options.model, options.encoder, progress)
        if options.text_features:
            model.use_sentence_features(options.text_features, labels.examples)
        return labels.examples, source, model
    source = PublishedFeatures(options.features, options.stride)
    if not source.spec.encoder_id:
        raise VidwhenError(
            f"{options.features}: no text encoder matches these features, so they cannot be "
            "searched without training. Name a model that was trained on them with --model."
        )
    encoder = require_encoder(source.spec, options.encoder, options.features, progress)
    return labels.examples, source, ZeroShotLocalizer(encoder, progress=progress)
