"""D-TSG (Liu, Qu and Hu 2022): learn the biases in side branches, and steer the backbone away."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, cast

import torch
from pydantic import Field
from torch import Tensor, nn

from vidwhen.text.tagging import NOUN, VERB
from vidwhen.training.contract import (
    Backbone,
    Batch,
    Method,
    Need,
    Query,
    Seq,
    Settings,
    Setup,
    Trace,
)
from vidwhen.training.layers import mask_logits, masked_mean, mlp

Branch = Literal["video", "noun", "verb"]

_KINDS = {"noun": NOUN, "verb": VERB}
_MEASURE_EVERY, _MEASURE_RATE = 8, 0.3


class DebiasSettings(Settings):
    """docs/methods.md describes each option."""

    branches: tuple[Branch, ...] = ("video", "noun", "verb")
    bim: tuple[Branch, ...] = ("video", "noun", "verb")
    """The branches that have a bias identification gate."""
    negatives: tuple[Literal["video", "query"], ...] = ("video", "query")
    same_video: bool = False
    """Ours: the one negative is a sentence that is true at another time in the video."""
    share: Literal["none", "trunk", "all"] = "trunk"
    """What the biased models share with the backbone: nothing, all but the head, or all."""
    sample_loss: Literal["pooled", "positions"] = "pooled"
    """A pair's match is read from its features' maxima over time, or from its best positions."""
    detach_targets: bool = True
    balance: bool = True
    """Whether the next two weights are shares of the task's gradient, and not plain factors."""
    contrast_weight: float = Field(default=0.1, ge=0)
    sample_weight: float = Field(default=0.3, ge=0)
    branch_weight: float = Field(default=1.0, ge=0)
    """Of the biased models' losses and the debiased head's. The paper's is 1."""


def keep_words(query: Query, kept: Tensor, null: Tensor) -> Query:
    """Only these words, in order and unparsed. A query that keeps none is the `null` vector."""
    counts = kept.sum(1, keepdim=True)
    order = (~kept).to(torch.uint8).argsort(dim=1, stable=True)[:, : max(int(counts.max()), 1)]
    real = torch.arange(order.shape[1], device=order.device) < counts

    def gather(values: Tensor) -> Tensor:
        return values.gather(1, order.unsqueeze(2).expand(-1, -1, values.shape[2]))

    vectors = torch.where(real.unsqueeze(2), gather(query.words.values), null)
    mask = real.index_fill(1, order.new_zeros(1), True)
    nothing = torch.zeros_like(order)
    return Query(Seq(vectors, mask), gather(query.letters) * real.unsqueeze(2), nothing, nothing)


def contrastive_loss(fused: Seq, debiased: Tensor, bias: Tensor) -> Tensor:
    towards, away = (
        nn.functional.cosine_similarity(fused.values, other, dim=2) for other in (debiased, bias)
    )
    return masked_mean(nn.functional.softplus(away - towards), fused.mask).mean()


def sample_loss(true: Tensor, negatives: list[tuple[Tensor, Tensor]]) -> Tensor:
    """Each negative is its scores [B], and whether it exists [B]."""
    every = torch.stack([true, *(mask_logits(scores, exists) for scores, exists in negatives)], 1)
    return -every.log_softmax(1)[:, 0].mean()


@contextmanager
def statistics_kept(model: nn.Module) -> Iterator[None]:
    """BatchNorm's statistics are exported, so partial and wrong inputs must not move them."""
    kinds = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d)
    norms = [m for m in model.modules() if isinstance(m, kinds) and m.track_running_stats]
    for norm in norms:
        norm.track_running_stats = False
    try:
        yield
    finally:
        for norm in norms:
            norm.track_running_stats = True


class Balance(nn.Module):
    """Scales losses so that each pulls on the fused features as hard as the task does.

    Backbones' losses differ a hundredfold in their gradients, so no plain weight suits them all.
    """

    pulls: Tensor
    calls: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        self.register_buffer("pulls", torch.zeros(1 + count))
        self.register_buffer("calls", torch.zeros((), dtype=torch.int64))

    def forward(self, losses: list[Tensor], task: Callable[[], Tensor], fused: Tensor) -> Tensor:
        """A factor for each loss. Measuring takes a pass back through the head, so it is rare."""
        if torch.is_grad_enabled():
            if self.calls % _MEASURE_EVERY == 0:
                gradients = (
                    torch.autograd.grad(loss, fused, retain_graph=True)[0]
                    for loss in (task(), *losses)
                )
                pulls = torch.stack([gradient.float().norm() for gradient in gradients])
                if not pulls[0]:  # a head that starts at zero: measure again at the next step
                    return torch.zeros_like(pulls[1:])
                self.pulls.lerp_(pulls, _MEASURE_RATE)
            self.calls += 1
        return torch.where(self.pulls[1:] > 0, self.pulls[0] / self.pulls[1:], 0)


class BiasFusion(nn.Module):
    """The biased models' features, gated and mixed position by position."""

    def __init__(self, width: int, branches: list[Branch], gated: tuple[Branch, ...]) -> None:
        super().__init__()
        self.gates = nn.ModuleDict({n: mlp(width, width, width) for n in branches if n in gated})
        self.weigh = mlp(len(branches) * width, width, len(branches))

    def identify(self, name: str, values: Tensor) -> Tensor:
        return values * self.gates[name](values).sigmoid() if name in self.gates else values

    def forward(self, features: dict[str, Tensor]) -> Tensor:
        biases = [self.identify(name, values) for name, values in features.items()]
        weights = self.weigh(torch.cat(biases, -1)).softmax(-1).split(1, -1)
        mixed: Tensor = weights[0] * biases[0]
        for weight, bias in zip(weights[1:], biases[1:], strict=True):
            mixed = mixed.addcmul(weight, bias)
        return mixed


class Debias(Method):
    """Subtracts what biased models see, and trains against mined negatives."""

    settings_type = DebiasSettings
    settings: DebiasSettings

    def __init__(self, setup: Setup, settings: DebiasSettings) -> None:
        super().__init__(setup, settings)
        shape, self._branches = setup.backbone.shape, list(dict.fromkeys(settings.branches))
        self.copies, self.heads = nn.ModuleDict(), nn.ModuleDict()
        for name in self._branches:
            if settings.share == "none":
                self.copies[name] = setup.new_backbone()
            elif settings.share == "trunk":
                self.heads[name] = setup.backbone.new_head()
        self.null = nn.Parameter(torch.zeros(shape.word_width))
        if self._branches:
            self.fusion = BiasFusion(shape.width, self._branches, settings.bim)
            self.refine = mlp(shape.width, shape.width, shape.width)
            self.debiased_head = setup.backbone.new_head()
        self.match = mlp(shape.width, shape.width, 1)
        self.balance = Balance(bool(self._branches) + bool(settings.negatives))

    @classmethod
    def needs(cls, settings: DebiasSettings) -> frozenset[Need]:
        needs = {Need.NEGATIVES: settings.negatives, Need.SAME_VIDEO: settings.same_video}
        return frozenset({Need.TAGS, *filter(needs.get, needs)})

    def losses(
        self, model: Backbone, trace: Trace, batch: Batch, progress: float
    ) -> dict[str, Tensor]:
        settings = self.settings
        with statistics_kept(model):
            losses = self._raw_losses(model, trace, batch)
        weights = {"contrast": settings.contrast_weight, "samples": settings.sample_weight}
        names = [name for name in weights if name in losses]
        if settings.balance and names:
            factors = self.balance(
                [losses[name] for name in names],
                lambda: model.loss(trace.raw, batch.target).mean(),
                trace.fused.values,
            )
            losses |= {name: losses[name] * by for name, by in zip(names, factors, strict=True)}
        return {n: weights.get(n, settings.branch_weight) * loss for n, loss in losses.items()}

    def _raw_losses(self, model: Backbone, trace: Trace, batch: Batch) -> dict[str, Tensor]:
        settings, losses, features = self.settings, {}, {}
        for name in self._branches:
            biased = self.run_branch(name, model, trace, batch)
            features[name] = biased.fused.values
            losses[f"{name} bias"] = model.loss(biased.raw, batch.target).mean()
        if features:
            bias = self.fusion(features)
            debiased = trace.fused.values - bias
            raw = self.debiased_head(Seq(self.refine(debiased), trace.fused.mask), trace.query)
            losses["debiased"] = model.loss(raw, batch.target).mean()
            if settings.detach_targets:
                # Or the branches could reach the minimum with bias = -fused, and remove nothing.
                debiased, bias = debiased.detach(), bias.detach()
            losses["contrast"] = contrastive_loss(trace.fused, debiased, bias)
        if settings.negatives:
            losses["samples"] = self._contrast_samples(model, trace, batch)
        return losses

    def run_branch(self, name: str, model: Backbone, trace: Trace, batch: Batch) -> Trace:
        """Its `query` is the backbone's where the branch reads no words."""
        video, trunk, words = trace.video, model, None
        if name in self.copies:
            trunk = cast(Backbone, self.copies[name])
            video = trunk.encode_once(batch.clips)
        if name in _KINDS:
            kept = (batch.kinds == _KINDS[name]) & batch.query.words.mask
            words = trunk.encode_query(keep_words(batch.query, kept, self.null))
        fused = trunk.fuse(video, words)
        head = getattr(self.heads, name, trunk.head)
        return Trace(video, words or trace.query, fused, head(fused, words))

    def _contrast_samples(self, model: Backbone, trace: Trace, batch: Batch) -> Tensor:
        negative, negatives = batch.negative, []
        assert negative is not None
        if self.settings.same_video:
            # Both sentences are true of the video, so they are judged at the moment alone.
            words = model.encode_query(negative.query)
            wrong = model.loss(model.head(model.fuse(trace.video, words), words), batch.target)
            return sample_loss(-model.loss(trace.raw, batch.target), [(-wrong, negative.has_query)])

        def score(fused: Seq) -> Tensor:
            if self.settings.sample_loss == "pooled":
                peaks = mask_logits(fused.values, fused.mask.unsqueeze(2)).amax(1)
                result: Tensor = self.match(peaks).squeeze(1)
                return result
            return mask_logits(self.match(fused.values).squeeze(2), fused.mask).logsumexp(1)

        if "video" in self.settings.negatives:
            fused = model.fuse(model.encode_once(negative.clips), trace.query)
            negatives.append((score(fused), negative.has_clips))
        if "query" in self.settings.negatives:
            fused = model.fuse(trace.video, model.encode_query(negative.query))
            negatives.append((score(fused), negative.has_query))
        return sample_loss(score(trace.fused), negatives)
