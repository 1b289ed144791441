"""From labels to a model folder."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress, silent
from vidwhen.datasets.labels import Example, count_labels
from vidwhen.datasets.splits import FEW_VIDEOS, hold_out, hold_out_in_time
from vidwhen.evaluation.metrics import Conventions
from vidwhen.features.sources import FeatureSource
from vidwhen.localize.trained.manifest import SENTENCES, ModelManifest
from vidwhen.localize.trained.sentence_features import SentenceFeatures
from vidwhen.localize.trained.taught import Taught
from vidwhen.localize.trained.word_vectors import WordTable, WordVectors
from vidwhen.localize.zero_shot.localizer import UNCALIBRATED
from vidwhen.training import preparation
from vidwhen.training.batches import Loader, Sampler
from vidwhen.training.config import Config
from vidwhen.training.contract import Need, Seq
from vidwhen.training.dataset import GroundingDataset, LastDataset
from vidwhen.training.destination import staged_output, write_beside
from vidwhen.training.extra_labels import extra_labels
from vidwhen.training.fine_tuning import load_weights
from vidwhen.training.loop import ResumeFile, fit
from vidwhen.training.network import Network
from vidwhen.training.save import write_history, write_network
from vidwhen.training.scenes import with_scenes
from vidwhen.training.spoiling import unchanged_answers
from vidwhen.training.trainer import Trainer
from vidwhen.training.validation import Validation

TOO_FEW = "One moment is too few to train on and to validate. Label more."
_SAMPLES_FOR_SCALING = 1_024


@dataclass(frozen=True)
class TrainJob:
    """What to train, and on which labels."""

    config: Config
    source: FeatureSource
    examples: Sequence[Example]
    validation: Sequence[Example] | None = None
    """None holds out some of the examples' videos. With an empty list, the last epoch is kept."""
    encoder: str | None = None
    also_known: Sequence[Example] = ()
    """Their words are kept from a GloVe file. Nothing is learned from them."""
    taught: Taught | None = None
    notes: Mapping[str, Any] = field(default_factory=dict)
    """For the manifest."""
    keeps_history: bool = True
    """A trial's model is thrown away, and its curves would take longer than its training."""
    datasets: LastDataset | None = None
    """Given, it keeps the dataset for the next job."""


@dataclass(frozen=True)
class Prepared:
    """All that the loop needs, and the manifest that the model will have."""

    trainer: Trainer
    loader: Loader
    sampler: Sampler
    validation: Validation
    words: WordVectors | SentenceFeatures
    manifest: ModelManifest
    sentences: Counter[str]


def train_model(
    job: TrainJob,
    out: Path,
    progress: Progress = silent,
    on_epoch: Callable[[dict[str, Any]], None] = lambda entry: None,
) -> ModelManifest:
    """Carries on from the checkpoint in `out`, if the same job left one there."""
    config = job.config
    with staged_output(out) as (checkpoint_path, staged), prepare(job, progress) as ready:
        run = repr((config.model_dump(exclude={"device"}), ready.manifest.training["protocol"]))
        checkpoint = ResumeFile(checkpoint_path, hashlib.sha256(run.encode()).hexdigest())
        parts = (ready.trainer, ready.loader, ready.sampler, ready.validation, checkpoint)
        record = fit(config, *parts, progress, on_epoch)
        is_averaged = ready.trainer.finish()

        unchanged = unchanged_answers(ready.trainer.network, ready.loader, config.at_once)
        write_network(ready.trainer.network, staged, ready.manifest.grid)
        outcome: dict[str, Any] = {"epochs": len(record.history), "kept_epoch": record.best_epoch}
        if record.history:
            outcome["unchanged_by_another_sentence"] = unchanged
            if job.keeps_history:
                write_history(record.history, None if is_averaged else record.best_epoch, staged)
            outcome["validation"] = record.history[record.best_epoch - 1]["validation"]
        if is_averaged:
            scores = ready.validation.score(ready.trainer.network, ready.loader)
            outcome |= {"averaged": True, "validation": scores}
        if isinstance(ready.words, WordTable):
            ready.words.save(staged)
        manifest = replace(
            ready.manifest, training={**ready.manifest.training, **outcome, **job.notes}
        )
        manifest.write(staged)
    write_beside(out, SENTENCES, json.dumps(ready.sentences))
    return manifest


@contextmanager
def prepare(job: TrainJob, progress: Progress = silent) -> Iterator[Prepared]:
    """Cheap checks come first. Nothing is fitted to the validation labels."""
    config, needs = job.config, job.config.needs()
    device = preparation.choose_device(config.device)
    (train, held, how), scenes_from = split_labels(job), "labels"
    for example in (*train, *held):
        job.source.key(example)
    if Need.SCENES in needs:
        train, scenes_from = with_scenes(train, job.source, progress)
    extra = extra_labels(config, job.source, train, [*held, *job.also_known])
    fitted = [*train, *extra]
    every = [*fitted, *held]
    scene_names, scenes = preparation.number_scenes(config, fitted)
    tagger, tags = preparation.tag_examples(config, every, progress)
    features = preparation.describe_features(train, job.source)
    decoding, grid = (
        preparation.choose_decoding(config, train),
        preparation.choose_grid(config, train, features),
    )
    words = preparation.choose_words(config, [*every, *job.also_known], job.encoder, progress)
    scorer = preparation.zero_shot_for(job.source, job.encoder, progress)

    with nullcontext(job.datasets) if job.datasets else closing(LastDataset()) as datasets:
        dataset = datasets.filled(grid, scorer, every, job.source, words, tags, progress)
        owners = np.array([s.owner for s in dataset.samples if s.owner < len(fitted)])
        checked = [n for n, s in enumerate(dataset.samples) if s.owner >= len(fitted) and s.span]
        negatives = None
        if Need.NEGATIVES in needs:
            negatives = preparation.find_negatives(config, dataset.samples[: len(owners)], tags)
        torch.manual_seed(config.seed)
        network = Network(
            config, dataset.clip_width, dataset.word_table.shape[1], grid.extra_inputs
        )
        if config.start_from:
            load_weights(network, Path(config.start_from), features.spec, words.spec)
        else:
            _fit_scalers(network, dataset, len(owners))
        protocol = {
            "training_labels": count_labels(train),
            "extra_labels": count_labels(extra),
            "validation_labels": count_labels(held),
            "validation": how,
            "selected_on": f"validation {config.select_on}" if held else "the last epoch",
            "scenes": [name for name in scene_names if name],
            "scenes_from": scenes_from,
            "tagger": tagger and tagger.name,
            "data": hashlib.sha256(dataset.fingerprint().encode() + scenes.tobytes()).hexdigest(),
        }
        balanced = len(scene_names) > 1 and (config.balance_scenes or Need.SCENES in needs)
        # Extra labels fill the batches up and add no steps. They outweigh a prior as any would.
        growth = len(owners) / int(np.count_nonzero(owners < len(train)))
        batch = round(growth * config.batch)
        per_scene = config.batch_per_scene and round(growth * config.batch_per_scene)
        diluted = config.model_copy(update={"weight_decay": config.weight_decay / growth})
        windows = dataset.windows[: len(owners)] if config.by_video else None
        yield Prepared(
            Trainer(diluted, network, len(scene_names), device),
            Loader(dataset, scenes[owners], negatives, device, config.by_video),
            Sampler(scenes[owners], batch, balanced, per_scene, windows),
            Validation(
                np.array(checked, np.intp), decoding, Conventions(config.tie), config.at_once
            ),
            words,
            ModelManifest(
                features=replace(features, width=dataset.clip_width),
                words=words.spec,
                word_width=dataset.word_table.shape[1],
                grid=grid,
                decoding=decoding,
                scorer=scorer.params if scorer else None,
                calibration=UNCALIBRATED,
                parsed=Need.PARSE in needs
                and bool(tagger and tagger.parses)
                and not config.text_features,
                training=_describe_training(config, network, protocol),
                taught=job.taught,
                contextual=words.contextual,
            ),
            Counter(example.text for example in fitted),
        )


def split_labels(job: TrainJob) -> tuple[list[Example], list[Example], str]:
    """Training labels, validation labels, and how those were chosen."""
    if job.validation is not None:
        if shared := {e.video for e in job.examples} & {e.video for e in job.validation}:
            warn(f"{len(shared)} validation videos are in training too, so its scores flatter.")
        return list(job.examples), list(job.validation), "given" if job.validation else "none"
    videos = {example.video for example in job.examples}
    if len(videos) <= FEW_VIDEOS:
        train, held = hold_out_in_time(job.examples, job.config.validation_share)
        if held:
            warn("The labels are of so few videos that validation cannot show how others fare.")
            return train, held, "stretches of time held out"
    train, held = hold_out(job.examples, job.config.validation_share, job.config.seed)
    if not held:
        raise VidwhenError(TOO_FEW)
    return train, held, "videos held out"


def _describe_training(
    config: Config, network: Network, protocol: dict[str, Any]
) -> dict[str, Any]:
    settings = config.model_dump(mode="json")
    return {name: settings[name] for name in ("backbone", "methods", "seed")} | {
        "protocol": protocol,
        "config": settings,
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "versions": {name: metadata.version(name) for name in ("vidwhen", "torch")},
    }


def _fit_scalers(network: Network, dataset: GroundingDataset, count: int) -> None:
    some = np.arange(0, count, -(-count // _SAMPLES_FOR_SCALING))
    blocks = np.array_split(some, -(-len(some) // 32))
    network.clip_scaler.fit(Seq(c["clips"], c["clip_mask"]) for c in map(dataset.clips, blocks))
    network.word_scaler.fit(Seq(q["words"], q["word_mask"]) for q in map(dataset.query, blocks))
