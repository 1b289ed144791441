"""What must be settled about the labels before training: grid, words, scenes, tags, negatives."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress
from vidwhen.core.sentence import is_non_latin, quote
from vidwhen.datasets.labels import Example
from vidwhen.datasets.negatives import mine_negatives, negatives_in_time, random_negatives
from vidwhen.encoders.load import load_encoder
from vidwhen.features.encoded import require_encoder
from vidwhen.features.sources import FeatureSource
from vidwhen.localize.trained.decode import Decoding
from vidwhen.localize.trained.grid import Grid
from vidwhen.localize.trained.manifest import FeatureRecord, ModelManifest
from vidwhen.localize.trained.matching import SIGNED_VIDEOS, feature_signature
from vidwhen.localize.trained.proposal_grid import ProposalGrid
from vidwhen.localize.trained.sentence_features import PRECOMPUTED, SentenceFeatures
from vidwhen.localize.trained.uniform_grid import UniformGrid
from vidwhen.localize.trained.word_vectors import EncoderWords, WordTable, WordVectors
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.text.tagging import NOUN, VERB, Tagged, Tagger, require_tagger, tag_sentences
from vidwhen.text.words import lower_words
from vidwhen.training.config import Config
from vidwhen.training.contract import Need
from vidwhen.training.dataset import Numbers, Sample
from vidwhen.training.scenes import MAX_SCENES

_ENCODED_CLIP_SECONDS = 0.25
_MOMENTS_IN_A_WINDOW = 5
_LEAST_LENGTH_SPREAD = 0.3
_SURE_OF_LANGUAGE = 0.7  # terse English is often taken for Dutch, but with less confidence


def describe_features(examples: Sequence[Example], source: FeatureSource) -> FeatureRecord:
    """From a few of the training videos."""
    by_video = list({source.key(example): example for example in examples}.values())
    if source.has_media:
        return FeatureRecord(source.spec, 0, _ENCODED_CLIP_SECONDS)
    some = by_video[:: -(-len(by_video) // SIGNED_VIDEOS)]
    videos = [source.load(example) for example in some]
    stride = float(np.median([np.diff(video.edges).mean() for video in videos]))
    signatures = {
        source.key(e): feature_signature(v.vectors) for e, v in zip(some, videos, strict=True)
    }
    return FeatureRecord(source.spec, 0, stride, signatures)


def choose_grid(config: Config, examples: Sequence[Example], features: FeatureRecord) -> Grid:
    """Only our encoder's features are windowed: ranking windows needs a sentence's vector."""
    if features.spec.encoder_id and Need.ANCHOR in config.needs():
        if Need.EVEN_CLIPS in config.needs():
            raise VidwhenError(
                f"{' + '.join(config.methods)} needs even clips, and on raw video "
                f"{config.backbone} reads proposals. Choose another backbone."
            )
        return ProposalGrid(config.clips, config.words)
    window = config.window_seconds
    if features.spec.encoder_id and window is None:
        lengths = [end - start for example in examples for start, end in example.spans]
        usual, long = np.quantile(lengths, [0.5, 0.95]).tolist()
        window = round(max(_MOMENTS_IN_A_WINDOW * usual, 2 * long, 4), 1)
    return UniformGrid(config.clips, config.words, features.stride, window)


def choose_decoding(config: Config, examples: Sequence[Example]) -> Decoding:
    logs = np.log([end - start for example in examples for start, end in example.spans])
    usual = round(float(logs.mean()), 3), round(max(float(logs.std()), _LEAST_LENGTH_SPREAD), 3)
    return Decoding(config.decode, config.nms, usual if config.weigh_lengths else None)


def check_text_features(config: Config, source: FeatureSource) -> None:
    if config.text_features and source.spec.encoder_id:
        raise VidwhenError(
            "--text-features goes with published --features. On vidwhen's own, its encoder reads "
            "the sentences."
        )


def choose_words(
    config: Config, examples: Sequence[Example], encoder: str | None, progress: Progress
) -> WordVectors | SentenceFeatures:
    if config.text_features:
        return SentenceFeatures(Path(config.text_features), examples)
    if config.glove is None and config.start_from:
        folder = Path(config.start_from)
        if (words := ModelManifest.read(folder).words) == PRECOMPUTED:
            return SentenceFeatures()
        if not words.encoder_id:
            return WordTable.load(folder, words.name)
    if config.glove is None:
        return EncoderWords(load_encoder(encoder, progress), config.contextual)
    needed = {word for example in examples for word in lower_words(example.text)}
    return WordTable.read_glove(Path(config.glove), needed, config.spare_words)


def zero_shot_for(
    source: FeatureSource, choice: str | None, progress: Progress
) -> ZeroShotLocalizer | None:
    """None for published features, which have no text encoder."""
    if not source.spec.encoder_id:
        return None
    encoder = require_encoder(source.spec, choice, "The set of features", progress)
    return ZeroShotLocalizer(encoder, progress=progress)


def number_scenes(config: Config, examples: Sequence[Example]) -> tuple[list[str], Numbers]:
    """The scenes' names, and each example's. Those without one make a scene together."""
    names, numbers = np.unique([example.scene or "" for example in examples], return_inverse=True)
    if Need.SCENES in config.needs():
        if not 2 <= len(names) <= MAX_SCENES:
            raise VidwhenError(
                f"{' and '.join(config.methods)} needs 2 to {MAX_SCENES} scenes, and the training "
                f"labels have {len(names)}. Name each video's scene in a `scene` column."
            )
        if unnamed := sum(not example.scene for example in examples):
            warn(f"{unnamed} labels name no scene. They are taken together as one more scene.")
    return names.tolist(), numbers


def tag_examples(
    config: Config, examples: Sequence[Example], progress: Progress
) -> tuple[Tagger | None, dict[str, Tagged]]:
    needs = config.needs()
    if not needs & {Need.TAGS, Need.NEGATIVES, Need.PARSE}:
        return None, {}
    tagger, texts = require_tagger(), [example.text for example in examples]
    if Need.PARSE in needs and not tagger.parses:
        warn(
            f"{config.backbone} reads a sentence's syntax, which needs spaCy and its "
            "en_core_web_sm. It is trained without."
        )
    tags = tag_sentences(texts, tagger, progress)
    if Need.TAGS in needs:
        bare = [text for text in texts if not {NOUN, VERB} <= set(tags[text].kinds)]
        _warn_of(bare, len(texts), "have no noun or no verb, and a blank stands in")
    foreign = list(filter(_is_foreign, texts))
    _warn_of(foreign, len(texts), "seem not to be English, so their tags are unreliable")
    return tagger, tags


@lru_cache(100_000)  # an experiment's runs all ask about the same sentences
def _is_foreign(text: str) -> bool:
    language, confidence = _language_identifier().classify(text)
    return is_non_latin(text) or (language != "en" and confidence > _SURE_OF_LANGUAGE)


@cache
def _language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _warn_of(texts: Sequence[str], total: int, fault: str) -> None:
    if texts:
        warn(f"{len(texts)} of {total} sentences {fault}. The first is {quote(texts[0])}.")


def find_negatives(
    config: Config, samples: Sequence[Sample], tags: Mapping[str, Tagged]
) -> Numbers:
    videos, texts = [s.example.video for s in samples], [s.example.text for s in samples]
    if config.negatives == "random":
        partners = random_negatives(videos)
    elif Need.SAME_VIDEO in config.needs():
        partners = negatives_in_time(videos, texts, [s.span or (0, 0) for s in samples])
    else:
        partners = mine_negatives(videos, [tags[text] for text in texts])
    if 2 * (lacking := int((partners < 0).all(axis=1).sum())) > len(samples):
        warn(
            f"The labels are too few or too alike to mine: {lacking} of {len(samples)} lack a "
            "safe negative video and sentence, and train without them."
        )
    # A window without the moment is no match for its sentence, so it has nothing to outscore.
    partners[[number for number, sample in enumerate(samples) if sample.span is None]] = -1
    return partners


def choose_device(name: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        name = next((kind for kind, present in available.items() if present), "cpu")
    if not available.get(name.split(":")[0], True):
        raise VidwhenError(
            f"This machine's PyTorch has no {name} device. Set device to auto or cpu."
        )
    return torch.device(name)
