"""CMIN (Zhang et al. 2019): a graph over the sentence's syntax, and windows round each clip."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from vidwhen.text.tagging import RELATIONS
from vidwhen.training.contract import Backbone, Need, Query, Raw, Seq, Shape, Target
from vidwhen.training.layers import (
    AttentionBlock,
    BiRNN,
    Dropout,
    attention_pool,
    sinusoids,
    standardised,
)
from vidwhen.training.spans import (
    ProposalSettings,
    listwise_loss,
    log_chances,
    mean_bce,
    relative_iou,
)

_REACH = 3
_LEAST_TARGET = 0.3
_OFFSET_WEIGHT = 1e-3


class CMINSettings(ProposalSettings):
    """docs/methods.md describes each option."""

    windows: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        default=(0.125, 0.25, 0.375, 0.5), min_length=1, max_length=32
    )
    """Their widths, as shares of the grid."""


class SyntaxLayer(nn.Module):
    """Each word hears from itself, its head and its dependants, through a gate for each message."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.messages, self.gates = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, 3)
        self.own_bias = nn.Parameter(torch.zeros(width))
        self.relation_biases = nn.Parameter(torch.zeros(RELATIONS, 2 * width))

    def forward(self, values: Tensor, heads: Tensor, relations: Tensor) -> Tensor:
        places = torch.arange(heads.shape[1], device=heads.device)
        to_head = ((heads.unsqueeze(2) == places) & (relations > 0).unsqueeze(2)).float()
        own, down, up = self.messages(values).chunk(3, -1)
        own_gate, down_gate, up_gate = self.gates(values).sigmoid().chunk(3, -1)
        down_bias, up_bias = nn.functional.embedding(relations, self.relation_biases).chunk(2, -1)
        from_head = (to_head @ down_gate) * (to_head @ down + down_bias)
        from_dependants = to_head.transpose(1, 2) @ (up_gate * (up + up_bias))
        result: Tensor = (
            values + (own_gate * (own + self.own_bias) + from_head + from_dependants).relu()
        )
        return result


class WindowHead(nn.Module):
    """Scores windows of several widths round each clip."""

    def __init__(self, width: int, windows: int) -> None:
        super().__init__()
        self.scores, self.offsets = nn.Linear(width, windows), nn.Linear(width, 2 * windows)

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        scores = self.scores(fused.values).flatten(1)
        return {"scores": scores, "offsets": self.offsets(fused.values).reshape(*scores.shape, 2)}


class CMIN(Backbone):
    """Cross-modal interaction network (Zhang et al. 2019)."""

    settings_type = CMINSettings
    needs = frozenset({Need.PARSE})
    windows: Tensor
    nearby: Tensor
    positions: Tensor

    def __init__(self, shape: Shape, settings: CMINSettings) -> None:
        super().__init__(shape, settings)
        width, clips = shape.width, torch.arange(shape.clips)
        self.project_clips = nn.Sequential(
            Dropout(shape.dropout), nn.Linear(shape.clip_width, width)
        )
        self.project_words = nn.Sequential(
            Dropout(shape.dropout), nn.Linear(shape.word_width, width)
        )
        heads = min(shape.heads, 4)
        self.local = nn.ModuleList(AttentionBlock(width, heads, shape.dropout) for _ in range(2))
        self.syntax = nn.ModuleList(SyntaxLayer(width) for _ in range(2))
        self.clip_states, self.word_states = (BiRNN(nn.GRU, width, width) for _ in range(2))
        self.clip_keys, self.word_keys = nn.Linear(width, width), nn.Linear(width, width)
        self.attend = nn.Linear(width, 1, bias=False)
        self.clip_gate, self.word_gate = nn.Linear(width, width), nn.Linear(width, width)
        self.fused_states = BiRNN(nn.GRU, 2 * width, width)
        self.head = self.new_head()

        widths = (torch.tensor(settings.windows) * shape.clips).round().clamp(min=1)
        starts = clips[:, None] - widths // 2
        windows = torch.stack([starts, starts + widths], -1).flatten(0, 1)
        self.register_buffer("windows", windows, persistent=False)
        self.register_buffer("nearby", (clips[:, None] - clips).abs() <= _REACH, persistent=False)
        self.register_buffer("positions", sinusoids(shape.clips, width), persistent=False)

    def encode_video(self, clips: Seq) -> Seq:
        values = self.project_clips(clips.values)
        if self.settings.quick_start:
            values = values + self.positions
        for block in self.local:
            values = block(values, values, self.nearby & clips.mask.unsqueeze(1))
        video: Seq = self.clip_states(Seq(values, clips.mask))
        return standardised(video) if self.settings.quick_start else video

    def encode_query(self, query: Query) -> Seq:
        values = self.project_words(query.words.values)
        for layer in self.syntax:
            values = layer(values, query.heads, query.relations * query.words.mask)
        words: Seq = self.word_states(Seq(values, query.words.mask))
        return standardised(words) if self.settings.quick_start else words

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        if query is None:
            read = torch.zeros_like(video.values)
        else:
            keys = self.clip_keys(video.values).unsqueeze(2) + self.word_keys(
                query.values
            ).unsqueeze(1)
            read = attention_pool(self.attend(keys.tanh()).squeeze(3), query)
        gated = (
            video.values * self.clip_gate(read).sigmoid(),
            read * self.word_gate(video.values).sigmoid(),
        )
        fused: Seq = self.fused_states(Seq(torch.cat(gated, -1), video.mask))
        return standardised(fused) if self.settings.quick_start else fused

    def new_head(self) -> nn.Module:
        return WindowHead(self.shape.width, len(self.settings.windows))

    def loss(self, raw: Raw, target: Target) -> Tensor:
        valid = self._within(target.clips)
        labels = relative_iou(self.windows[None], target.span, valid)
        best = labels.argmax(1)
        refined = self.windows[best] + raw["offsets"][torch.arange(len(best)), best]
        misplaced = nn.functional.smooth_l1_loss(refined, target.span, reduction="none").sum(1)
        if self.settings.listwise:
            ranking = listwise_loss(raw["scores"], self.windows[None], target.span, valid)
        else:
            ranking = mean_bce(raw["scores"], labels * (labels >= _LEAST_TARGET), valid)
        return ranking + _OFFSET_WEIGHT * misplaced

    def candidates(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor]:
        scores = log_chances(raw["scores"], self._within(clips), self.settings.listwise)
        return self.windows + raw["offsets"], scores

    def _within(self, clips: Seq) -> Tensor:
        return (self.windows[:, 0] >= 0) & (self.windows[:, 1] <= clips.mask.sum(1, keepdim=True))
