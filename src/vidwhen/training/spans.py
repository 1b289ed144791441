"""Losses and candidates that backbones share."""

from typing import Any

import torch
from torch import Tensor, nn

from vidwhen.training.contract import Backbone, Raw, Seq, Settings, Shape, Target
from vidwhen.training.layers import mask_logits, masked_mean

_HIGHLIGHT_MARGIN = 0.1
_SHARPNESS = 8


class SmallSetSettings(Settings):
    """For backbones that, as published, need thousands of steps before they read the sentence."""

    quick_start: bool = False
    """Whether clips know their position, and the sentence's states start at unit size."""


class ProposalSettings(SmallSetSettings):
    """For those that score a list of proposals."""

    listwise: bool = False
    """Whether proposals compete in one softmax. As published, each has a binary loss."""


def clip_pairs(clips: int) -> tuple[Tensor, Tensor]:
    """The first and last clip of every stretch of clips."""
    first, last = torch.triu_indices(clips, clips)
    return first, last


def grid_iou(spans: Tensor, truth: Tensor) -> Tensor:
    """Spans [B or 1, P, 2] against truths [B, 2]."""
    start, end = spans.unbind(-1)
    true_start, true_end = truth.unsqueeze(1).unbind(-1)
    shared = torch.minimum(end, true_end) - torch.maximum(start, true_start)
    hull = torch.maximum(end, true_end) - torch.minimum(start, true_start)
    return shared.clamp(min=0) / hull.clamp(min=1e-6)


def relative_iou(spans: Tensor, truth: Tensor, valid: Tensor) -> Tensor:
    """IoU as a share of the best that any valid span reaches."""
    overlaps = grid_iou(spans, truth) * valid
    return overlaps / overlaps.amax(1, keepdim=True).clamp(min=1e-6)


def mean_bce(logits: Tensor, labels: Tensor, valid: Tensor, weight: Tensor | None = None) -> Tensor:
    each = nn.functional.binary_cross_entropy_with_logits(logits, labels, weight, reduction="none")
    return masked_mean(each, valid)


def listwise_loss(
    logits: Tensor, spans: Tensor, truth: Tensor, valid: Tensor, sharpness: float = _SHARPNESS
) -> Tensor:
    wanted = mask_logits(sharpness * grid_iou(spans, truth), valid).softmax(1)
    return -(wanted * mask_logits(logits.float(), valid).log_softmax(1)).sum(1)


def log_chances(logits: Tensor, valid: Tensor, listwise: bool) -> Tensor:
    if listwise:
        return mask_logits(mask_logits(logits, valid).log_softmax(1), valid)
    return mask_logits(nn.functional.logsigmoid(logits), valid)


def boundary_loss(raw: Raw, target: Target) -> Tensor:
    """The cross-entropies of the start and of the end over time, added."""
    start, end = (mask_logits(raw[name], target.clips.mask) for name in ("start", "end"))
    entropy = nn.functional.cross_entropy
    return entropy(start, target.first, reduction="none") + entropy(
        end, target.last, reduction="none"
    )


def highlight_labels(target: Target) -> Tensor:
    """[B, T]: the span, widened on each side by a tenth of its clips."""
    margin = torch.round(_HIGHLIGHT_MARGIN * (target.last - target.first + 1))
    clips = torch.arange(target.clips.mask.shape[1], device=margin.device)
    inside = (clips >= (target.first - margin)[:, None]) & (
        clips <= (target.last + margin)[:, None]
    )
    return (inside & target.clips.mask).float()


def highlight_loss(raw: Raw, target: Target) -> Tensor:
    labels = highlight_labels(target)
    return mean_bce(raw["highlight"], labels, target.clips.mask, 1 + labels)


class PairsBackbone(Backbone):
    """A backbone whose candidates are a fixed list of (first clip, last clip)."""

    firsts: Tensor
    lasts: Tensor

    def set_pairs(self, firsts: Tensor, lasts: Tensor) -> None:
        self.register_buffer("firsts", firsts, persistent=False)
        self.register_buffer("lasts", lasts, persistent=False)

    def pair_spans(self, clips: Seq) -> tuple[Tensor, Tensor]:
        """Grid spans [B, P, 2], and whether each lies within the video."""
        spans = torch.stack([self.firsts, self.lasts + 1], -1).float()
        return spans.expand(clips.mask.shape[0], -1, -1), clips.mask[:, self.lasts]


class SpanBackbone(PairsBackbone):
    """For a head that gives `start` and `end` logits, [B, T]. It supplies loss and candidates."""

    def __init__(self, shape: Shape, settings: Any) -> None:
        super().__init__(shape, settings)
        self.set_pairs(*clip_pairs(shape.clips))

    def loss(self, raw: Raw, target: Target) -> Tensor:
        return boundary_loss(raw, target)

    def candidates(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor]:
        spans, valid = self.pair_spans(clips)
        scores = mask_logits(raw["start"][:, self.firsts] + raw["end"][:, self.lasts], valid)
        return spans, mask_logits(scores.log_softmax(1), valid)
