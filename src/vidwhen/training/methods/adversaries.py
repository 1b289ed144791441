"""Baselines in which a discriminator tells scenes apart and the backbone learns to fool it."""

import math

import torch
from torch import Tensor, nn

from vidwhen.training.contract import Backbone, Batch, Raw, Seq, Setup, Trace
from vidwhen.training.layers import masked_mean, mlp
from vidwhen.training.methods.distances import mmd
from vidwhen.training.methods.mmd import KernelSettings, SceneMethod, WeightSettings

_PRIOR_WEIGHT = 0.1


def reverse_gradient(values: Tensor, strength: float) -> Tensor:
    """The same values, with their gradient times -strength."""
    return values.detach() - strength * (values - values.detach())


def ramp(progress: float) -> float:
    return 2 / (1 + math.exp(-10 * progress)) - 1


def balanced_bce(true_logits: Tensor, false_logits: Tensor) -> Tensor:
    return (
        nn.functional.softplus(-true_logits).mean() + nn.functional.softplus(false_logits).mean()
    ) / 2


class DANN(SceneMethod):
    """Domain-adversarial training: a scene classifier behind gradient reversal."""

    settings_type = WeightSettings

    def __init__(self, setup: Setup, settings: WeightSettings) -> None:
        super().__init__(setup, settings)
        width = setup.backbone.shape.width
        self.classify = mlp(width, width, setup.scenes)

    def losses(
        self, model: Backbone, trace: Trace, batch: Batch, progress: float
    ) -> dict[str, Tensor]:
        logits = self.classify(reverse_gradient(trace.fused.mean(), ramp(progress)))
        return {"dann": self.settings.weight * nn.functional.cross_entropy(logits, batch.scenes)}


class JSD(SceneMethod):
    """After Chao et al.: at its best, each pair's discriminator loses ln 2 less their JSD."""

    settings_type = WeightSettings

    def __init__(self, setup: Setup, settings: WeightSettings) -> None:
        super().__init__(setup, settings)
        width = setup.backbone.shape.width
        self.discriminators = nn.ModuleDict(
            {f"{a}-{b}": mlp(2 * width, width, 1) for b in range(setup.scenes) for a in range(b)}
        )

    def losses(
        self, model: Backbone, trace: Trace, batch: Batch, progress: float
    ) -> dict[str, Tensor]:
        joined = torch.cat([trace.video.mean(), trace.query.mean()], -1)
        features = batch.by_scene(reverse_gradient(joined, ramp(progress)))
        present = dict(zip(batch.present_scenes, features, strict=True))
        each = [
            balanced_bce(*self.discriminators[f"{a}-{b}"](torch.stack([present[a], present[b]])))
            for a in present
            for b in present
            if a < b
        ]
        return {"jsd": self.settings.weight * torch.stack(each).mean()}


class CodedHead(nn.Module):
    """A head behind MMD-AAE's encoder, which stays at inference."""

    def __init__(self, head: nn.Module, width: int) -> None:
        super().__init__()
        self.encode, self.inner = nn.Linear(width, width), head
        nn.init.eye_(self.encode.weight)
        nn.init.zeros_(self.encode.bias)

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        raw: Raw = self.inner(Seq(self.encode(fused.values), fused.mask), query)
        return raw


class MMDAAE(SceneMethod):
    """After Li et al. 2018: an autoencoder whose code is aligned and pushed to a Laplace prior."""

    settings_type = KernelSettings

    def __init__(self, setup: Setup, settings: KernelSettings) -> None:
        super().__init__(setup, settings)
        width = setup.backbone.shape.width
        self.decode, self.discriminate = nn.Linear(width, width), mlp(width, width, 1)

    @classmethod
    def equip(cls, backbone: Backbone, settings: KernelSettings) -> None:
        backbone.head = CodedHead(backbone.head, backbone.shape.width)

    def losses(
        self, model: Backbone, trace: Trace, batch: Batch, progress: float
    ) -> dict[str, Tensor]:
        code = Seq(model.get_submodule("head.encode")(trace.fused.values), trace.fused.mask)
        errors = (self.decode(code.values) - trace.fused.values.detach()).square().mean(2)
        pooled, weight = code.mean(), self.settings.weight
        prior = torch.distributions.Laplace(0, 0.5**0.5).sample(pooled.shape).to(pooled)
        fooling = self.discriminate(reverse_gradient(pooled, 1))
        return {
            "aae reconstruction": weight * masked_mean(errors, code.mask).mean(),
            "aae mmd": weight * mmd(batch.by_scene(pooled), self.settings.kernel),
            "aae prior": weight * _PRIOR_WEIGHT * balanced_bce(self.discriminate(prior), fooling),
        }
