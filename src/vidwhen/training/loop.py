"""The one training loop."""

import io
import math
import pickle
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Progress
from vidwhen.training.batches import Loader, Sampler
from vidwhen.training.config import Config
from vidwhen.training.trainer import Trainer
from vidwhen.training.validation import Validation

_LEAST_SECONDS_BETWEEN_SAVES = 2.0  # with few labels, saving takes longer than an epoch


@dataclass
class Record:
    """How training has gone so far."""

    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)


class ResumeFile:
    """The state after a whole epoch. `run` tells this run's from any other's."""

    def __init__(self, path: Path, run: str) -> None:
        self.path, self._run = path, run
        self.epoch = 0
        """The one that it holds."""
        self._saved_at = -math.inf

    def save(self, trainer: Trainer, record: Record) -> None:
        if time.monotonic() - self._saved_at < _LEAST_SECONDS_BETWEEN_SAVES:
            return
        buffer = io.BytesIO()  # torch's own writer reports a full disk as a RuntimeError
        torch.save({"run": self._run, "record": vars(record)} | trainer.snapshot(), buffer)
        with atomic_write(self.path) as file:
            file.write(buffer.getbuffer())
        self.epoch, self._saved_at = len(record.history), time.monotonic()

    def resume(self, trainer: Trainer) -> Record:
        if not self.path.exists():
            return Record()
        try:
            saved = torch.load(self.path, "cpu", weights_only=True)
            if saved["run"] == self._run:
                trainer.restore(saved)
                record = Record(**saved["record"])
                self.epoch = len(record.history)
                return record
            cause = "is of a run with other data or settings"
        except (OSError, RuntimeError, EOFError, KeyError, TypeError, pickle.UnpicklingError):
            cause = "cannot be read"
        warn(f"{self.path}: {cause}, so training starts afresh.")
        return Record()


def fit(
    config: Config,
    trainer: Trainer,
    loader: Loader,
    sampler: Sampler,
    validation: Validation,
    checkpoint: ResumeFile,
    progress: Progress,
    on_epoch: Callable[[dict[str, Any]], None],
) -> Record:
    """Leaves the network with the weights that did best on validation."""
    record, network = checkpoint.resume(trainer), trainer.network
    passes = sampler.passes(config.micro_batch)
    with progress("Training", (config.epochs - len(record.history)) * sampler.steps) as advance:
        for epoch in range(len(record.history) + 1, config.epochs + 1):
            scored = [past["validation"].get(config.select_on, -np.inf) for past in record.history]
            if config.patience and _epochs_without_gain(scored) >= config.patience:
                break
            # Seeded anew each epoch, so that a resumed run draws what an unbroken one would.
            order, others = np.random.default_rng([config.seed, epoch]).spawn(2)
            torch.manual_seed(int(order.integers(2**62)))
            trainer.train()
            totals: dict[str, float] = defaultdict(float)
            batches = loader.fetch_ahead(sampler.epoch(order), passes, others, config.prefetch)
            for step, parts in enumerate(batches):
                done = (epoch - 1 + step / sampler.steps) / config.epochs
                try:
                    losses = trainer.step([loader.assemble(network, p) for p in parts], done)
                except FloatingPointError as error:
                    example = loader.dataset.samples[parts[0].numbers[0]].example
                    kept = f" Epoch {checkpoint.epoch} is kept in {checkpoint.path}."
                    raise VidwhenError(
                        f"Training stopped in epoch {epoch}: {error}, in the batch that begins "
                        f"with {example.video} ({example.place}).{kept * bool(checkpoint.epoch)} "
                        "Lower learning_rate, or look for extreme feature values."
                    ) from error
                for name, loss in losses.items():
                    totals[name] += loss / sampler.steps
                advance(1)
            scores = validation.score(network, loader)
            trainer.end_epoch(scores.get(config.select_on), epoch / config.epochs)
            # A few labels often tie, and the first epoch to do so has hardly been trained.
            if not scores or scores[config.select_on] >= max(scored, default=-np.inf):
                record.best_epoch = epoch
                record.best_weights = {k: v.cpu().clone() for k, v in network.state_dict().items()}
            entry = {"epoch": epoch, "losses": dict(totals), "spread": float(trainer.spread)}
            record.history.append(entry | {"validation": scores})
            checkpoint.save(trainer, record)
            on_epoch(record.history[-1])
    network.load_state_dict(record.best_weights or network.state_dict())
    return record


def _epochs_without_gain(scored: list[float]) -> int:
    """Zero where nothing is validated."""
    return len(scored) - 1 - scored.index(max(scored)) if np.isfinite(scored).any() else 0
