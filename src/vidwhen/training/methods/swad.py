"""SWAD (Cha et al. 2021): keep the mean of the weights at every step of training's best stretch."""

import torch
from pydantic import Field
from torch import Tensor, nn

from vidwhen.training.contract import Backbone, Method, Settings, Setup


class SWADSettings(Settings):
    """docs/methods.md describes each option."""

    settle: int = Field(default=3, ge=1, le=32)
    """The stretch begins with the first epoch that is the best of so many, counted from it."""
    patience: int = Field(default=6, ge=1)
    """It ends before so many epochs in a row that score too far below those."""
    tolerance: float = Field(default=1.0, ge=0)
    """How far that is, in points."""
    start: float = Field(default=0.2, ge=0, lt=1)
    """With no validation labels, it runs from this share of training to the end."""


class SWAD(Method):
    """Each sum of weights ends in the number of steps that it holds."""

    settings_type = SWADSettings
    settings: SWADSettings
    epoch: Tensor
    latest: Tensor
    scores: Tensor
    kept: Tensor
    doubtful: Tensor
    least_score: Tensor
    bad_epochs: Tensor

    def __init__(self, setup: Setup, settings: SWADSettings) -> None:
        super().__init__(setup, settings)
        size = len(_flat(setup.backbone))
        for name in ("epoch", "kept", "doubtful"):
            self.register_buffer(name, torch.zeros(size))
        self.register_buffer("latest", torch.zeros(settings.settle, size))
        self.register_buffer("scores", torch.full((settings.settle,), -torch.inf))
        self.register_buffer("least_score", torch.zeros(()))
        self.register_buffer("bad_epochs", torch.zeros((), dtype=torch.int64))

    def after_step(self, model: Backbone) -> None:
        self.epoch += _flat(model)

    def after_epoch(self, score: float | None, progress: float) -> None:
        if score is None:
            self.kept += self.epoch * (progress > self.settings.start)
        elif not self.kept[-1]:
            self.latest, self.scores = self.latest.roll(-1, 0), self.scores.roll(-1)
            self.latest[-1], self.scores[-1] = self.epoch, score
            if self.scores[0] >= self.scores.max():
                self.kept += self.latest.sum(0)
                self.least_score = self.scores.mean() - self.settings.tolerance
        elif self.bad_epochs < self.settings.patience:
            self.doubtful += self.epoch
            self.bad_epochs += 1
            if score >= self.least_score:
                self.kept += self.doubtful
                self.doubtful.zero_()
                self.bad_epochs.zero_()
        self.epoch.zero_()

    def finish(self, model: Backbone) -> bool:
        """If the score never stopped rising, the best epoch stands."""
        if not self.kept[-1]:
            return False
        tensors = _averaged(model)
        means = torch.split(self.kept[:-1] / self.kept[-1], [tensor.numel() for tensor in tensors])
        for tensor, mean in zip(tensors, means, strict=True):
            tensor.copy_(mean.view_as(tensor))
        return True


def _averaged(model: nn.Module) -> list[Tensor]:
    """The weights, and BatchNorm's statistics."""
    return [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]


def _flat(model: nn.Module) -> Tensor:
    tensors = [tensor.flatten() for tensor in _averaged(model)]
    return torch.cat([*tensors, tensors[0].new_ones(1)])
