"""DRN (Zeng et al. 2020): every location in a pyramid regresses its distances to the ends."""

import math

import torch
from torch import Tensor, nn

from vidwhen.training.contract import Backbone, Query, Raw, Seq, Shape, Target
from vidwhen.training.layers import (
    BiRNN,
    Dropout,
    attention_pool,
    last_state,
    mask_logits,
    masked_mean,
    sinusoids,
    standardised,
    zero_padding,
)
from vidwhen.training.spans import SmallSetSettings, grid_iou

_RANGES = ((0, 6), (5.6, 11), (11, math.inf))  # of each level's longer distance, in 32nds
_FOCAL_ALPHA, _FOCAL_GAMMA = 0.25, 2
_WELL_PLACED = 0.9
_MAX_LOG_DISTANCE = 8


class Conv(nn.Module):
    """Convolution, BatchNorm over the real positions, and ReLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        self._stride = stride
        self.conv = nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, items: Seq) -> Seq:
        values = self.conv(zero_padding(items.values, items.mask).transpose(1, 2))
        mask, norm = items.mask[:, :: self._stride], self.norm
        if self.training and mask.sum() > 1:
            values = values.transpose(1, 2)
            values = values.index_put((mask,), norm(values[mask]))
        else:
            statistics = (norm.running_mean, norm.running_var, norm.weight, norm.bias)
            values = nn.functional.batch_norm(values, *statistics).transpose(1, 2)
        return Seq(zero_padding(values.relu(), mask), mask)


class Steering(nn.Module):
    """A vector for one level: the words, pooled as the first and last of them direct."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.direct, self.project = nn.Linear(2 * width, width), nn.Linear(width, outputs)
        self.null = nn.Parameter(torch.randn(1, 1, width) * 0.1)

    def forward(self, query: Seq | None) -> Tensor:
        pooled: Tensor = self.null
        if query is not None:
            direction = self.direct(torch.cat([query.values[:, 0], last_state(query)], -1))
            pooled = attention_pool((query.values @ direction.unsqueeze(2)).transpose(1, 2), query)
        result: Tensor = 1 + self.project(pooled)  # near 1 at first, so that the video gets through
        return result


class PyramidHead(nn.Module):
    """Regresses the distances to a span's ends, at each level of a feature pyramid."""

    def __init__(self, width: int) -> None:
        super().__init__()
        wide = 2 * width
        self.steer = nn.ModuleList(Steering(width, width << level) for level in range(2))
        self.down = nn.ModuleList(Conv(width << n, wide << n, stride=2) for n in range(2))
        self.lateral = nn.ModuleList(Conv(width << n, wide, kernel=1) for n in range(3))
        self.smooth = nn.ModuleList(Conv(wide, wide) for _ in range(3))
        self.match_tower, self.span_tower = Conv(wide, wide), Conv(wide, wide)
        self.match, self.distances = nn.Linear(wide, 1), nn.Linear(wide, 2)
        self.overlap = nn.Linear(2 * wide, 1)
        self.scales = nn.Parameter(torch.ones(3))
        nn.init.constant_(self.match.bias, -2.0)  # most locations are negative
        nn.init.constant_(self.distances.bias, 1.0)

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        levels = [fused]
        for steer, down in zip(self.steer, self.down, strict=True):
            levels.append(down(Seq(levels[-1].values * steer(query), levels[-1].mask)))
        smoothed, above = list[Seq](), None
        for number in (2, 1, 0):
            values, mask = self.lateral[number](levels[number]).values, levels[number].mask
            if above is not None:
                values = values + above[:, torch.arange(mask.shape[1], device=mask.device) // 2]
            above = values
            smoothed.insert(0, self.smooth[number](Seq(values, mask)))
        # Levels pass the shared towers side by side, a blank apart, so that BatchNorm keeps one
        # set of statistics for them all.
        row = Seq(
            torch.cat([nn.functional.pad(level.values, (0, 0, 0, 1)) for level in smoothed], 1),
            torch.cat([nn.functional.pad(level.mask.float(), (0, 1)) for level in smoothed], 1) > 0,
        )
        sizes = [int(level.mask.shape[1]) for level in smoothed]
        owners = [level for level, size in enumerate(sizes) for _ in range(size)]
        real = [place + level for place, level in enumerate(owners)]
        matching, spanning = (t(row).values[:, real] for t in (self.match_tower, self.span_tower))
        return {
            "match": self.match(matching).squeeze(2),
            "distances": self.distances(spanning) * self.scales[owners].unsqueeze(1),
            "overlap": self.overlap(torch.cat([matching, spanning], -1)).squeeze(2),
        }


class DRN(Backbone):
    """Dense regression network (Zeng et al. 2020)."""

    settings_type = SmallSetSettings
    positions: Tensor
    centres: Tensor
    firsts: Tensor
    ranges: Tensor

    def __init__(self, shape: Shape, settings: SmallSetSettings) -> None:
        super().__init__(shape, settings)
        width = shape.width
        self.drop = Dropout(shape.dropout)
        self.project, self.place = nn.Linear(shape.clip_width, width), nn.Linear(3, width)
        self.word_states = BiRNN(nn.LSTM, shape.word_width, width)
        self.steer, self.first_level = Steering(width, width), Conv(2 * width, width)
        self.head = self.new_head()

        cells = [(first, n) for n in range(3) for first in range(0, shape.clips, 1 << n)]
        firsts, levels = torch.tensor(cells).unbind(1)
        self.register_buffer("firsts", firsts, persistent=False)
        self.register_buffer("centres", firsts + 2**levels / 2, persistent=False)
        ranges = torch.tensor(_RANGES)[levels] * shape.clips / 32
        self.register_buffer("ranges", ranges, persistent=False)
        self.register_buffer("positions", sinusoids(shape.clips, width), persistent=False)

    def encode_video(self, clips: Seq) -> Seq:
        values = self.project(self.drop(clips.values))
        # Here, and not only beside the features, so that the sentence can gate them.
        return Seq(values + self.positions if self.settings.quick_start else values, clips.mask)

    def encode_query(self, query: Query) -> Seq:
        words: Seq = self.word_states(Seq(self.drop(query.words.values), query.words.mask))
        return standardised(words) if self.settings.quick_start else words

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        length = (1 / video.mask.sum(1, keepdim=True)).expand_as(video.mask)
        start = torch.arange(video.mask.shape[1], device=length.device) * length
        places = self.place(torch.stack([start, start + length, length], -1))
        joined = torch.cat([video.values * self.steer(query), places], -1)
        fused: Seq = self.first_level(Seq(joined, video.mask))
        return fused

    def new_head(self) -> nn.Module:
        return PyramidHead(self.shape.width)

    def loss(self, raw: Raw, target: Target) -> Tensor:
        valid = target.clips.mask[:, self.firsts]
        positive = self.positives(target) & valid
        labels, logits = positive.float(), raw["match"]
        wrong = (logits.sigmoid() - labels).abs()
        focal = nn.functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
        focal = focal * wrong**_FOCAL_GAMMA * torch.where(positive, _FOCAL_ALPHA, 1 - _FOCAL_ALPHA)
        overlaps = grid_iou(self._spans(raw), target.span)
        estimate = nn.functional.smooth_l1_loss(
            raw["overlap"].sigmoid(), overlaps.detach(), reduction="none"
        )
        return (
            (focal * valid).sum(1) / labels.sum(1).clamp(min=1)
            + masked_mean(-overlaps.clamp(min=1e-6).log(), positive)
            + masked_mean(estimate, valid & (overlaps > _WELL_PLACED))
        )

    def positives(self, target: Target) -> Tensor:
        """Inside the span and in their level's range. Failing any, the clip at its middle."""
        left, right = self.centres - target.span[:, :1], target.span[:, 1:] - self.centres
        longer, inside = torch.maximum(left, right), torch.minimum(left, right) > 0
        found = inside & (longer >= self.ranges[:, 0]) & (longer <= self.ranges[:, 1])
        middle = nn.functional.one_hot((target.first + target.last) // 2, len(self.centres)) > 0
        return torch.where(found.any(1, keepdim=True), found, middle)

    def candidates(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor]:
        match, overlap = (nn.functional.logsigmoid(raw[name]) for name in ("match", "overlap"))
        return self._spans(raw), mask_logits((match + overlap) / 2, clips.mask[:, self.firsts])

    def _spans(self, raw: Raw) -> Tensor:
        left, right = raw["distances"].clamp(-_MAX_LOG_DISTANCE, _MAX_LOG_DISTANCE).exp().unbind(2)
        return torch.stack([self.centres - left, self.centres + right], -1)
