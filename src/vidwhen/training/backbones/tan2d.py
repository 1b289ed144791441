"""2D-TAN (Zhang et al. 2020): convolutions over a map of every start against every end."""

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from vidwhen.training.contract import Query, Raw, Seq, Shape, Target
from vidwhen.training.layers import Dropout, last_state, sinusoids
from vidwhen.training.spans import (
    PairsBackbone,
    ProposalSettings,
    clip_pairs,
    grid_iou,
    listwise_loss,
    log_chances,
    mean_bce,
)

_DENSE_CLIPS = 16
_USUAL_LOGIT = -3.2  # labels average about 0.04


class TAN2DSettings(ProposalSettings):
    """docs/methods.md describes each option."""

    kernel: int = Field(default=5, ge=1, le=15)
    layers: int = Field(default=8, ge=1, le=16)
    low: float = Field(default=0.5, ge=0)
    high: float = Field(default=1.0, le=1)
    """The IoUs at which a cell's label is 0 and 1."""

    @model_validator(mode="after")
    def _check(self) -> "TAN2DSettings":
        if self.kernel % 2 == 0 or self.low >= self.high:
            raise ValueError("`kernel` must be odd, and `low` below `high`")
        return self


def map_cells(clips: int) -> tuple[Tensor, Tensor]:
    """Every short span, and longer ones on ever coarser steps."""
    firsts, lasts = clip_pairs(clips)
    lengths = lasts - firsts + 1
    steps = 2 ** torch.log2(lengths / _DENSE_CLIPS).ceil().clamp(min=0).long()
    kept = (firsts % steps == 0) & (lengths % steps == 0)
    return firsts[kept], lasts[kept]


def cell_maxima(values: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
    """[B, cells, D]. Any stretch is two overlapping ones whose length is a power of two."""
    clips, tables = values.shape[1], [values]
    for level in range(int(clips).bit_length() - 1):
        ahead = torch.arange(clips, device=values.device).add(1 << level).clamp(max=clips - 1)
        tables.append(torch.maximum(tables[-1], tables[-1].index_select(1, ahead)))
    table = torch.cat(tables, 1)
    powers = torch.tensor([1 << level for level in range(len(tables))], device=values.device)
    levels = ((lasts - firsts + 1).unsqueeze(1) >= powers).sum(1) - 1
    halves = (firsts, lasts + 1 - powers[levels])
    return torch.maximum(*(table.index_select(1, levels * clips + half) for half in halves))


class MapHead(nn.Module):
    """Convolves a map that has a cell for each start and end."""

    places: Tensor
    sources: Tensor

    def __init__(self, shape: Shape, settings: TAN2DSettings) -> None:
        super().__init__()
        self._clips, width, kernel = shape.clips, shape.width, settings.kernel
        firsts, lasts = map_cells(shape.clips)
        places = firsts * shape.clips + lasts
        sources = torch.full((shape.clips**2,), len(places))  # a blank, past the last cell
        sources[places] = torch.arange(len(places))
        self.register_buffer("places", places, persistent=False)
        self.register_buffer("sources", sources, persistent=False)
        self._paddings = [settings.layers * (kernel // 2), *[0] * (settings.layers - 1)]
        self.convs = nn.ModuleList(
            nn.Conv2d(width, width, kernel, padding=p) for p in self._paddings
        )
        for conv in self.convs:
            assert isinstance(conv, nn.Conv2d)
            # Outputs are divided by the cells under the kernel. Unscaled, depth would erase them.
            nn.init.normal_(conv.weight, std=kernel * (2 / width) ** 0.5)
        self.register_buffer("ones", torch.ones(1, 1, kernel, kernel), persistent=False)
        self.score = nn.Linear(width, 1)
        if settings.quick_start:
            nn.init.constant_(self.score.bias, _USUAL_LOGIT)

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        def as_map(cells: Tensor) -> Tensor:
            spread = nn.functional.pad(cells, (0, 0, 0, 1)).index_select(1, self.sources)
            return spread.reshape(-1, self._clips, self._clips, cells.shape[2]).permute(0, 3, 1, 2)

        real = fused.mask.unsqueeze(2).float()
        values, mask = as_map(fused.values * real), as_map(real)
        for conv, padding in zip(self.convs, self._paddings, strict=True):
            counts = nn.functional.conv2d(mask, self.get_buffer("ones"), padding=padding).round()
            mask = counts.clamp(max=1)
            values = conv(values).relu() * (mask / counts.clamp(min=1))
        cells = values.flatten(2).index_select(2, self.places).transpose(1, 2)
        return {"scores": self.score(cells).squeeze(2)}


class TAN2D(PairsBackbone):
    """2D temporal adjacent network (Zhang et al. 2020)."""

    settings_type = TAN2DSettings
    positions: Tensor

    def __init__(self, shape: Shape, settings: TAN2DSettings) -> None:
        super().__init__(shape, settings)
        width = shape.width
        self.drop, self.project = Dropout(shape.dropout), nn.Linear(shape.clip_width, width)
        depth = 1 if settings.quick_start else 3
        self.word_states = nn.LSTM(shape.word_width, width, depth, batch_first=True)
        self.register_buffer("positions", sinusoids(shape.clips, width), persistent=False)
        self.of_cell, self.of_sentence = nn.Linear(width, width), nn.Linear(width, width)
        self.head = self.new_head()
        self.set_pairs(*map_cells(shape.clips))

    def encode_video(self, clips: Seq) -> Seq:
        values = self.project(self.drop(clips.values))
        # The original's deep stack sees the map's borders from every cell. A shallow one does not.
        return Seq(
            (values + self.positions if self.settings.quick_start else values).relu(), clips.mask
        )

    def encode_query(self, query: Query) -> Seq:
        return Seq(self.word_states(self.drop(query.words.values))[0], query.words.mask)

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        cells = self.of_cell(cell_maxima(video.values, self.firsts, self.lasts))
        quick = self.settings.quick_start
        if query is not None:
            sentence = query.mean() if quick else last_state(query)
            cells = cells * self.of_sentence(sentence).unsqueeze(1)
        cells = nn.functional.normalize(cells, dim=2)
        # Cells of unit length give logits too small for a few hundred steps to separate.
        return Seq(cells * self.shape.width**0.5 if quick else cells, video.mask[:, self.lasts])

    def new_head(self) -> nn.Module:
        return MapHead(self.shape, self.settings)

    def loss(self, raw: Raw, target: Target) -> Tensor:
        (spans, valid), low, high = (
            self.pair_spans(target.clips),
            self.settings.low,
            self.settings.high,
        )
        if self.settings.listwise:
            return listwise_loss(raw["scores"], spans, target.span, valid)
        labels = ((grid_iou(spans, target.span) - low) / (high - low)).clamp(0, 1)
        return mean_bce(raw["scores"], labels, valid)

    def candidates(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor]:
        spans, valid = self.pair_spans(clips)
        return spans, log_chances(raw["scores"], valid, self.settings.listwise)
