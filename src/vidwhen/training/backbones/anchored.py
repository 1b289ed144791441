"""A backbone for few labels. It starts at the zero-shot answer and learns corrections.

Every correction is linear in the fused features, and starts at zero. With published features
there is no zero-shot answer, and the corrections are the whole score.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

from vidwhen.localize.trained.decode import IMPOSSIBLE
from vidwhen.localize.trained.proposal_grid import (
    FEATURES,
    FIRST,
    INPUT_FEATURES,
    LOGIT,
    SECONDS,
    STOP,
)
from vidwhen.training.contract import Need, Query, Raw, Seq, Settings, Shape, Target
from vidwhen.training.layers import Dropout, bumps, mask_logits, zero_padding
from vidwhen.training.spans import PairsBackbone, clip_pairs, grid_iou

_PLACES, _LENGTHS = 12, 14
_LOG_LENGTH_STEP = 0.35
_SHARPNESS = 8


class AnchoredSettings(Settings):
    """docs/methods.md describes each option."""

    position: bool = False
    """Whether it may learn where in a file moments tend to lie."""
    reach: int = Field(default=1, ge=0, le=16)
    """How many clips on each side a start or an end is judged by."""
    match: float = Field(default=1.0, ge=0)
    """How strongly the features count, beside lengths and the proposals' own features."""
    caution: float = Field(default=0.0, ge=0)
    """The weight of a penalty on the size of the corrections."""


def _size(values: Tensor) -> Tensor:
    return values.square().mean(2, keepdim=True).sqrt()


class CorrectionHead(nn.Module):
    """Terms for a span's start, end and inside, and the sentence's weights for its features."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.over_time = nn.Conv1d(width, 3, 2 * reach + 1, padding=reach, bias=False)
        self.of_sentence = nn.Linear(width, _LENGTHS + len(INPUT_FEATURES))
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        values = zero_padding(fused.values, fused.mask).transpose(1, 2)
        start, end, inside = self.over_time(values).unbind(1)
        sentence = torch.zeros_like(values[..., 0]) if query is None else query.mean()
        return {"start": start, "end": end, "inside": inside, "weights": self.of_sentence(sentence)}


class Anchored(PairsBackbone):
    """Adds a learned residual to each proposal's zero-shot logit."""

    settings_type = AnchoredSettings
    needs = frozenset({Need.ANCHOR})

    def __init__(self, shape: Shape, settings: AnchoredSettings) -> None:
        super().__init__(shape, settings)
        width = shape.width
        self.drop = Dropout(shape.dropout)
        # Features take three quarters of the channels. Motion and position take the rest.
        self._rest = max(width // 4, 1)
        self.of_clip = nn.Linear(shape.clip_width, width - self._rest, bias=False)
        self.of_signals = nn.Linear(2 + _PLACES * settings.position, self._rest, bias=False)
        self.of_word = nn.Linear(shape.word_width, width, bias=False)
        self.head = self.new_head()
        self.set_pairs(*clip_pairs(shape.clips))

    def encode_video(self, clips: Seq) -> Seq:
        values, mask = clips.values, clips.mask
        change = Seq(_size(values[:, 1:] - values[:, :-1]), mask[:, 1:])
        motion = zero_padding(change.values - change.mean().unsqueeze(1), change.mask)
        size = Seq(_size(values), mask)
        signals = [nn.functional.pad(motion, (0, 0, 1, 0)), size.values - size.mean().unsqueeze(1)]
        if self.settings.position:
            assert clips.places is not None
            signals.append(bumps(clips.places * (_PLACES - 1), _PLACES))
        looks = self.settings.match * self.of_clip(self.drop(values))
        return Seq(torch.cat([looks, 3 * self.of_signals(torch.cat(signals, 2))], 2), mask)

    def encode_query(self, query: Query) -> Seq:
        return Seq(2 * self.of_word(self.drop(query.words.values)), query.words.mask)

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        if query is None:
            return video
        # The constant carries what every sentence has in common.
        return Seq(video.values * (0.3 + query.mean().unsqueeze(1)), video.mask)

    def new_head(self) -> nn.Module:
        return CorrectionHead(self.shape.width, self.settings.reach)

    def loss(self, raw: Raw, target: Target) -> Tensor:
        spans, base, residuals = self._score(raw, target.clips)
        chances = (base + residuals).log_softmax(1)
        if target.gains is None:
            wanted = mask_logits(_SHARPNESS * grid_iou(spans, target.span), base == 0).softmax(1)
            loss = -(wanted * chances).sum(1)
        else:
            loss = -(chances + target.gains.clamp(min=1e-6).log()).logsumexp(1)
        possible = base > IMPOSSIBLE / 2
        size = (residuals.square() * possible).sum(1) / possible.sum(1)
        result: Tensor = loss + self.settings.caution * size
        return result

    def candidates(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor]:
        """With proposals, the scores are logits that hold across windows."""
        spans, base, residuals = self._score(raw, clips)
        if clips.proposals is not None:
            return spans, base + residuals
        return spans, mask_logits((base + residuals).log_softmax(1), base == 0)

    def _score(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor, Tensor]:
        """Spans, their logits before any training, and the corrections to those."""
        of_length, of_features = raw["weights"][:, :_LENGTHS], raw["weights"][:, _LENGTHS:]
        rows = clips.proposals
        if rows is None:
            spans, real = self.pair_spans(clips)
            base = mask_logits(torch.zeros_like(spans[..., 0]), real)
            lengths = bumps((spans[0, :, 1] - spans[0, :, 0]).log() / _LOG_LENGTH_STEP, _LENGTHS)
            residuals = 4 * of_length @ lengths.T
        else:
            spans, base, real = rows[..., [FIRST, STOP]], rows[..., LOGIT], rows[..., STOP] > 0
            lengths = bumps(rows[..., SECONDS].clamp(min=1).log() / _LOG_LENGTH_STEP, _LENGTHS)
            residuals = (
                2 * lengths @ of_length.unsqueeze(2)
                + 0.2 * rows[..., FEATURES:] @ of_features.unsqueeze(2)
            ).squeeze(2)
        first, stop = spans.long().unbind(2)
        running = nn.functional.pad((raw["inside"] * clips.mask).cumsum(1), (1, 0))
        inside = (running.gather(1, stop) - running.gather(1, first)) / (stop - first).clamp(min=1)
        ends = raw["start"].gather(1, first) + raw["end"].gather(1, (stop - 1).clamp(min=0))
        return spans, base, (residuals + ends + 2 * inside) * real
