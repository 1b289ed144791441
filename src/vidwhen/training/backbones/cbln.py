"""CBLN (Liu et al. 2021), reconstructed: its authors published figures and no code."""

import torch
from torch import Tensor, nn

from vidwhen.training.contract import Query, Raw, Seq, Shape, Target
from vidwhen.training.layers import (
    AttentionBlock,
    BiRNN,
    SelfAttentionEncoder,
    mask_logits,
    standardised,
    zero_padding,
)
from vidwhen.training.spans import (
    PairsBackbone,
    ProposalSettings,
    clip_pairs,
    listwise_loss,
    log_chances,
    mean_bce,
    relative_iou,
)

_LOCAL_CLIPS = (1, 3, 5)
_GLOBAL_POOLS = (1, 2, 4)


def _pool_max(items: Seq, size: int) -> Seq:
    values = mask_logits(items.values, items.mask.unsqueeze(2)).transpose(1, 2)
    pooled = nn.functional.max_pool1d(values, size, ceil_mode=True).transpose(1, 2)
    return Seq(zero_padding(pooled, items.mask[:, ::size]), items.mask[:, ::size])


def _window_means(values: Tensor, mask: Tensor, size: int) -> Tensor:
    clips = torch.arange(mask.shape[1], device=mask.device)
    near = (((clips[:, None] - clips).abs() <= size // 2) & mask.unsqueeze(1)).float()
    return (near / near.sum(2, keepdim=True).clamp(min=1)) @ values


class Biaffine(nn.Module):
    """[B, T, inputs] to a score for every start and end, [B, T, T]."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.as_start, self.as_end = nn.Linear(inputs, width), nn.Linear(inputs, width)
        self.pair = nn.Parameter(torch.randn(width, width) / width)
        self.alone = nn.Linear(width, 1)

    def forward(self, values: Tensor) -> Tensor:
        start, end = self.as_start(values), self.as_end(values)
        alone = self.alone(start) + (end @ self.alone.weight.T).transpose(1, 2)
        result: Tensor = start @ self.pair @ end.transpose(1, 2) + alone
        return result


class ContextHead(nn.Module):
    """Scores each pair of clips from their local and global context."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        scales = len(_GLOBAL_POOLS)
        self.within = nn.ModuleList(AttentionBlock(width, heads, dropout) for _ in _GLOBAL_POOLS)
        self.across = nn.ModuleList(AttentionBlock(width, heads, dropout) for _ in _GLOBAL_POOLS)
        # A linear layer for each global scale and one that merges them are one linear layer.
        self.to_global = nn.ModuleList(nn.Linear(2 * scales * width, width) for _ in _LOCAL_CLIPS)
        self.to_local = nn.ModuleList(nn.Linear((1 + scales) * width, width) for _ in _LOCAL_CLIPS)
        self.scorers = nn.ModuleList(Biaffine(3 * width, width) for _ in _LOCAL_CLIPS)

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        summaries, informed = [], []
        for size, within, across in zip(_GLOBAL_POOLS, self.within, self.across, strict=True):
            whole = _pool_max(fused, size)
            context = within(whole.values, whole.values, whole.mask.unsqueeze(1))
            summaries.append(Seq(context, whole.mask).mean().unsqueeze(1).expand_as(fused.values))
            informed.append(across(fused.values, context, whole.mask.unsqueeze(1)))
        maps, every = [], torch.cat([fused.values, *informed], -1)
        for number, size in enumerate(_LOCAL_CLIPS):
            local = _window_means(every, fused.mask, size)
            wide = torch.cat([*summaries, local[..., fused.values.shape[2] :]], -1)
            parts = (self.to_global[number](wide), self.to_local[number](local), fused.values)
            maps.append(self.scorers[number](torch.cat(parts, -1)))
        return {"map": torch.stack(maps).mean(0)}


class CBLN(PairsBackbone):
    """Context-aware biaffine localizing network (Liu et al. 2021)."""

    settings_type = ProposalSettings

    def __init__(self, shape: Shape, settings: ProposalSettings) -> None:
        super().__init__(shape, settings)
        width = shape.width
        self.clips = SelfAttentionEncoder(shape.clip_width, shape.clips, shape)
        self.words = SelfAttentionEncoder(shape.word_width, shape.words, shape)
        self.clip_states, self.word_states, self.fused_states = (
            BiRNN(nn.LSTM, width, width) for _ in range(3)
        )
        self.join_clip, self.join_word = (
            nn.Linear(width, width),
            nn.Linear(width, width, bias=False),
        )
        self.over_time = AttentionBlock(width, 1, shape.dropout)
        self.head = self.new_head()
        self.set_pairs(*clip_pairs(shape.clips))

    def encode_video(self, clips: Seq) -> Seq:
        video: Seq = self.clip_states(self.clips(clips))
        return standardised(video) if self.settings.quick_start else video

    def encode_query(self, query: Query) -> Seq:
        words: Seq = self.word_states(self.words(query.words))
        return standardised(words) if self.settings.quick_start else words

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        values = video.values
        if query is not None:
            pairs = self.join_clip(values).unsqueeze(1) + self.join_word(query.values).unsqueeze(2)
            allowed = video.mask.unsqueeze(1).expand(pairs.shape[:3]).flatten(0, 1).unsqueeze(1)
            rows = pairs.tanh().flatten(0, 1)
            by_word = self.over_time(rows, rows, allowed).reshape(*query.mask.shape, -1)
            values = Seq(by_word, query.mask).mean().view_as(values)
        fused: Seq = self.fused_states(Seq(values, video.mask))
        return standardised(fused) if self.settings.quick_start else fused

    def new_head(self) -> nn.Module:
        return ContextHead(self.shape.width, min(self.shape.heads, 4), self.shape.dropout)

    def loss(self, raw: Raw, target: Target) -> Tensor:
        spans, valid = self.pair_spans(target.clips)
        if self.settings.listwise:
            return listwise_loss(self._logits(raw), spans, target.span, valid)
        return mean_bce(self._logits(raw), relative_iou(spans, target.span, valid), valid)

    def candidates(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor]:
        spans, valid = self.pair_spans(clips)
        return spans, log_chances(self._logits(raw), valid, self.settings.listwise)

    def _logits(self, raw: Raw) -> Tensor:
        return raw["map"].flatten(1)[:, self.firsts * self.shape.clips + self.lasts]
