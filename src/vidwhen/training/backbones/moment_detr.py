"""A query-based backbone in the manner of Moment-DETR (Lei, Berg and Bansal 2021)."""

import torch
from pydantic import Field
from torch import Tensor, nn

from vidwhen.training.contract import Backbone, Query, Raw, Seq, Settings, Shape, Target
from vidwhen.training.layers import AttentionBlock, Dropout, attention_pool, mlp, sinusoids
from vidwhen.training.spans import highlight_loss

_DISTANCE_WEIGHT, _CLASS_WEIGHT, _BACKGROUND_WEIGHT = 10, 4, 0.1
_FIRST_LENGTH = 0.25  # of the video


class MomentDETRSettings(Settings):
    """docs/methods.md describes each option."""

    layers: int = Field(default=2, ge=1, le=12)
    """Of the encoder, and of the decoder."""
    queries: int = Field(default=10, ge=1, le=100)
    saliency_weight: float = Field(default=1.0, ge=0)


class TransformerLayer(nn.Module):
    """Self-attention, attention to a memory if there is one, and an MLP."""

    def __init__(self, shape: Shape, reads_memory: bool) -> None:
        super().__init__()
        sizes = shape.width, shape.heads, shape.dropout / 4
        self.among, self.across = AttentionBlock(*sizes), None
        if reads_memory:
            self.across = AttentionBlock(*sizes)
        self.mix = mlp(shape.width, 2 * shape.width, shape.width)
        self.norm = nn.LayerNorm(shape.width)

    def forward(self, items: Seq, memory: Seq | None = None) -> Seq:
        values = self.among(items.values, items.values, items.mask.unsqueeze(1))
        if self.across and memory:
            values = self.across(values, memory.values, memory.mask.unsqueeze(1))
        return Seq(self.norm(values + self.mix(values)), items.mask)


class QueryDecoder(nn.Module):
    """Each learned moment query gives a span's centre and length, and whether it is the moment."""

    positions: Tensor

    def __init__(self, shape: Shape, settings: MomentDETRSettings) -> None:
        super().__init__()
        width, count = shape.width, settings.queries
        self.queries = nn.Parameter(0.1 * torch.randn(count, width))
        # Spread over the video from the start, or one query wins every match on a small set.
        centres = (torch.arange(count) + 0.5) / count
        first = torch.stack([centres, torch.full_like(centres, _FIRST_LENGTH)], 1)
        self.anchors = nn.Parameter(first.logit())
        self.layers = nn.ModuleList(TransformerLayer(shape, True) for _ in range(settings.layers))
        self.span, self.is_moment = mlp(width, width, 2), nn.Linear(width, 1)
        self.saliency = nn.Linear(width, 1)
        self.register_buffer("positions", sinusoids(shape.clips, width), persistent=False)

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        # Each query starts from the clips round its anchor. Learning where to look takes far
        # more labels than a small set has.
        centres, lengths = self.anchors.sigmoid().chunk(2, 1)
        places = (torch.arange(len(self.positions), device=centres.device) + 0.5) / _counts(fused)
        nearness = -2 * ((places.unsqueeze(1) - centres) / lengths).square()
        values = self.queries + attention_pool(nearness, fused)
        moments = Seq(values, fused.mask[:, :1].expand(-1, len(self.queries)))
        memory = _joined(Seq(fused.values + self.positions, fused.mask), query)
        for layer in self.layers:
            moments = layer(moments, memory)
        return {
            "spans": self.anchors + self.span(moments.values),
            "moments": self.is_moment(moments.values).squeeze(2),
            "highlight": self.saliency(fused.values).squeeze(2),
        }


class MomentDETR(Backbone):
    """One encoder reads clips and words together, and a decoder predicts a set of spans."""

    settings_type = MomentDETRSettings
    aids = frozenset({"highlight"})
    positions: Tensor

    def __init__(self, shape: Shape, settings: MomentDETRSettings) -> None:
        super().__init__(shape, settings)
        self.of_clip, self.of_word = (
            nn.Sequential(
                Dropout(shape.dropout), nn.Linear(inputs, shape.width), nn.LayerNorm(shape.width)
            )
            for inputs in (shape.clip_width, shape.word_width)
        )
        self.layers = nn.ModuleList(TransformerLayer(shape, False) for _ in range(settings.layers))
        self.register_buffer("positions", sinusoids(shape.clips, shape.width), persistent=False)
        self.head = self.new_head()

    def encode_video(self, clips: Seq) -> Seq:
        return Seq(self.of_clip(clips.values) + self.positions, clips.mask)

    def encode_query(self, query: Query) -> Seq:
        return Seq(self.of_word(query.words.values), query.words.mask)

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        both = _joined(video, query)
        for layer in self.layers:
            both = layer(both)
        return Seq(both.values[:, : self.shape.clips], video.mask)

    def new_head(self) -> nn.Module:
        return QueryDecoder(self.shape, self.settings)

    def loss(self, raw: Raw, target: Target) -> Tensor:
        """A sample has one true span, so its bipartite matching is the nearest query."""
        logits, sizes = raw["moments"].float(), raw["spans"].float().sigmoid()
        truth = (target.span / _counts(target.clips)).unsqueeze(1)
        true_sizes = torch.stack([truth.mean(2), truth[..., 1] - truth[..., 0]], 2)
        distance = (sizes - true_sizes).abs().mean(2)
        misses = _DISTANCE_WEIGHT * distance + 1 - generalised_iou(_ends(sizes), truth)
        matched = nn.functional.one_hot(misses.argmin(1), logits.shape[1]).float()
        classes = nn.functional.binary_cross_entropy_with_logits(
            logits, matched, matched.clamp(min=_BACKGROUND_WEIGHT), reduction="none"
        )
        saliency: Tensor = self.settings.saliency_weight * highlight_loss(raw, target)
        return (misses * matched).sum(1) + _CLASS_WEIGHT * classes.mean(1) + saliency

    def candidates(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor]:
        spans = _ends(raw["spans"].sigmoid()).clamp(0.0, 1.0) * _counts(clips).unsqueeze(2)
        return spans, raw["moments"].log_softmax(1)


def generalised_iou(spans: Tensor, truth: Tensor) -> Tensor:
    """IoU, or for spans that do not meet, minus the share of their hull that lies between them."""
    inner, outer = torch.maximum(spans, truth), torch.minimum(spans, truth)
    return (outer[..., 1] - inner[..., 0]) / (inner[..., 1] - outer[..., 0]).clamp(min=1e-6)


def _joined(video: Seq, words: Seq | None) -> Seq:
    if words is None:
        return video
    return Seq(torch.cat([video.values, words.values], 1), torch.cat([video.mask, words.mask], 1))


def _counts(clips: Seq) -> Tensor:
    return clips.mask.float().sum(1, keepdim=True)


def _ends(sizes: Tensor) -> Tensor:
    centre, length = sizes.unbind(2)
    return torch.stack([centre - length / 2, centre + length / 2], 2)
