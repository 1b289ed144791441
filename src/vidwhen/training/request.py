"""From what a user names to a trained model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidwhen.core.progress import Progress
from vidwhen.datasets.labels import Example, Labels, count_labels
from vidwhen.datasets.queries import as_queries
from vidwhen.datasets.read import plain_split, read_labels
from vidwhen.features.encoded import open_encoder
from vidwhen.features.quality import quality_named
from vidwhen.features.sources import FeatureSource, PublishedFeatures, RawVideos, locate_videos
from vidwhen.training.config import Layer
from vidwhen.training.destination import check_destination
from vidwhen.training.preparation import check_text_features
from vidwhen.training.recipes import choose_config
from vidwhen.training.spoiling import warn_if_sentence_is_ignored
from vidwhen.training.train import TrainJob
from vidwhen.training.tuning.selection import select_and_train

Log = Callable[[str], None]


@dataclass(frozen=True)
class LabelFiles:
    """The labels, and the published features that take their videos' place, if any do."""

    labels: Path
    val: Path | None
    split: str | None
    features: Path | None
    stride: float | None
    skip_bad_rows: bool


def train_from_files(
    files: LabelFiles,
    settings: Layer,
    out: Path,
    encoder: str | None,
    quality: str | None,
    progress: Progress,
    log: Log,
) -> dict[str, Any]:
    labels, held = _read_splits(files, log)
    choose_config(len(labels.examples), settings)  # a wrong setting is refused before any work
    sampled_at = quality_named(quality)
    check_destination(out)
    source: FeatureSource
    if files.features:
        source = PublishedFeatures(files.features, files.stride)
        examples, validation = labels.examples, held.examples if held else None
    else:
        examples, validation = locate_videos(labels), locate_videos(held) if held else None
        source = RawVideos(open_encoder(encoder, Path(examples[0].video), progress), sampled_at)
    return train_on(source, examples, validation, settings, out, encoder, progress, log)


def train_on(
    source: FeatureSource,
    examples: Sequence[Example],
    validation: Sequence[Example] | None,
    settings: Layer,
    out: Path,
    encoder: str | None,
    progress: Progress,
    log: Log,
) -> dict[str, Any]:
    """Returns what `train --json` prints."""
    made_by = source.spec.name if source.spec.encoder_id else None
    config = choose_config(count_labels(examples), settings, encoded=bool(made_by))
    check_text_features(config, source)
    job = TrainJob(config, source, examples, validation, encoder or made_by)
    result = select_and_train(job, settings, out, progress, log)
    warn_if_sentence_is_ignored(result.training)
    judged = {"verdict": result.verdict, "check": result.check, "shifts": result.shifts}
    return {"model": str(out.absolute()), **result.training, **judged}


def _read_splits(files: LabelFiles, log: Log) -> tuple[Labels, Labels | None]:
    """A file with its own train split is never trained on whole by accident."""
    labels = read_labels(files.labels, split=files.split, skip_bad_rows=files.skip_bad_rows)
    held = read_labels(files.val, skip_bad_rows=files.skip_bad_rows) if files.val else None
    splits = {plain_split(example.split or "") for example in labels.examples}
    if "train" in splits and len(splits) > 1:
        log(f"{files.labels} has several splits. Only its train split is trained on.")
        # YouCook2's validation split is the one that results are reported on.
        if held is None and {"val", "test"} <= splits:
            held = labels.only(lambda example: plain_split(example.split or "") == "val")
        labels = labels.only(lambda example: plain_split(example.split or "") == "train")
    return as_queries(labels), held and as_queries(held)
