"""Training and scoring one run. Its folder is named for all that decides it, so it resumes."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from vidwhen.core.files import atomic_write, require_file
from vidwhen.core.progress import Progress
from vidwhen.core.spans import Moment
from vidwhen.datasets.labels import Example, Labels
from vidwhen.encoders.load import encoder_source
from vidwhen.evaluation.metrics import MOMENTS_SCORED, Conventions
from vidwhen.evaluation.predictions import read_predictions, write_predictions
from vidwhen.features.sources import FeatureSource
from vidwhen.localize.trained.manifest import MANIFEST, UNFINISHED
from vidwhen.search.batch import answer_examples
from vidwhen.text.tagging import require_tagger
from vidwhen.training.answering import answerer, can_batch, open_trained, questions
from vidwhen.training.config import Config
from vidwhen.training.contract import Need
from vidwhen.training.dataset import LastDataset
from vidwhen.training.extra_labels import file_digest
from vidwhen.training.spoiling import spoiled_recall
from vidwhen.training.train import TrainJob, train_model

PREDICTIONS, SPOILED, TIMING = "predictions.jsonl", "spoiled.json", "timing.json"
_VIDEOS_SAMPLED = 16
_OPTIONAL = ("text_features", "extra", "skip_bad_extra", "by_video")


@dataclass(frozen=True)
class Fold:
    """The labels that a run trains on, chooses its epoch on, and is scored on."""

    name: str
    train: list[Example] = field(repr=False)
    validation: list[Example] | None = field(repr=False)
    test: list[Example] = field(repr=False)


@dataclass(frozen=True)
class Run:
    """One config trained on one fold."""

    config: Config
    fold: Fold
    inputs: str
    """Tells the features, words and tagger from any others."""
    root: Path
    spoiled: tuple[str, ...] = ()
    """The bias report's trials in which it is scored too."""
    keeps_history: bool = True

    @cached_property
    def folder(self) -> Path:
        parts = (self.fold.train, self.fold.validation or [], self.fold.test)
        labels = [
            [(e.video, e.text, e.spans, e.scene, e.duration) for e in split] for split in parts
        ]
        # Settings that are not in use are left out, so that a release's runs are still found.
        unset = {name for name in _OPTIONAL if not getattr(self.config, name)}
        whole = json.dumps(
            [self.config.model_dump(exclude={"device", *unset}), labels, self.inputs]
        )
        return self.root / hashlib.sha256(whole.encode()).hexdigest()[:16]

    @property
    def model(self) -> Path:
        return self.folder / "model"

    def is_done(self) -> bool:
        return (self.folder / PREDICTIONS).exists() and set(self.spoiled) <= set(self.recalls())

    def recalls(self) -> dict[str, float]:
        """In those of the bias report's trials that have been run."""
        return dict(self.read(SPOILED)) if (self.folder / SPOILED).exists() else {}

    def answers(self) -> list[list[Moment]]:
        return read_predictions(self.folder / PREDICTIONS, Labels(self.folder, "", self.fold.test))

    def read(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())


def describe_inputs(config: Config, features: str, encoder: str | None) -> str:
    """For `Run.inputs`. `features` is what `sample_features` gave."""
    glove = config.glove and require_file(Path(config.glove)).st_size
    tagger = require_tagger().name if config.needs() & {Need.TAGS, Need.PARSE} else None
    words = glove or config.text_features or encoder_source(encoder).fingerprint()
    return repr((features, words, tagger, *map(file_digest, config.extra)))


def sample_features(examples: Sequence[Example], source: FeatureSource, progress: Progress) -> str:
    """A hash of a few videos' features."""
    digest = hashlib.sha256()
    for example in examples[:: -(-len(examples) // _VIDEOS_SAMPLED)]:
        video = source.load(example, progress)
        digest.update(video.vectors.tobytes() + video.edges.tobytes())
    return digest.hexdigest()


def perform(
    run: Run,
    source: FeatureSource,
    encoder: str | None,
    progress: Progress,
    datasets: LastDataset | None = None,
) -> None:
    """Whatever part of it is not done yet."""
    fold = run.fold
    if (run.model / UNFINISHED).exists() or not (run.model / MANIFEST).exists():
        began = time.perf_counter()
        job = TrainJob(
            run.config,
            source,
            fold.train,
            fold.validation,
            encoder,
            also_known=fold.test,
            keeps_history=run.keeps_history,
            datasets=datasets,
        )
        train_model(job, run.model, progress)
        _write_json(run.folder / TIMING, {"seconds": time.perf_counter() - began})
    model = open_trained(run.model, run.config, encoder, fold.test)
    answer = answerer(model, run.config)
    if not (run.folder / PREDICTIONS).exists():
        if can_batch(model):
            answers = list(answer(questions(fold.test, source), MOMENTS_SCORED))
        else:
            answers = answer_examples(fold.test, source, model, MOMENTS_SCORED)
        write_predictions(run.folder / PREDICTIONS, fold.test, answers)
    recalls, conventions = run.recalls(), Conventions(run.config.tie)
    for trial in (trial for trial in run.spoiled if trial not in recalls):
        recalls[trial] = spoiled_recall(trial, fold.test, source, answer, conventions)
        _write_json(run.folder / SPOILED, recalls)


def _write_json(path: Path, document: object) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(document, indent=1).encode())
