"""A small backbone for published features, which scores every stretch of clips.

Nearly all of its work is on the video alone or the sentence alone, so a video with many labels
costs little more than one with a single label.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

from vidwhen.training.contract import Query, Raw, Seq, Settings, Shape, Target
from vidwhen.training.layers import Dropout, attention_pool, bumps, mask_logits, mlp, zero_padding
from vidwhen.training.spans import PairsBackbone, clip_pairs, listwise_loss, mean_bce

_PLACES, _LENGTHS, _LOG_LENGTH_STEP = 12, 14, 0.35
_NEIGHBOURS = ((1, 1), (1, 3), (4, 8), (9, 512))  # how many clips away, before or after
_TERMS = ("start", "end", "inside", "shown")
_SHARPNESS = 24  # much softer, and the many spans that miss outweigh the few that hit
_CONFIDENCE = 1.5  # makes up for the soft targets


class MatcherSettings(Settings):
    """docs/methods.md describes each option."""

    position: bool = True
    """Whether it may learn where in a file moments tend to lie."""
    habit: float = Field(default=0.7, ge=0, le=1)
    """How much of that it uses when it answers. Learning it in full keeps it out of the match."""
    clip_weight: float = Field(default=15.0, ge=0)
    """Of the loss that asks of each clip whether it shows the sentence."""


class Novelty(nn.Module):
    """How unlike its neighbours and its whole video each clip is. That needs no sentence."""

    reaches: Tensor
    count = 2 * len(_NEIGHBOURS) + 1

    def __init__(self, clips: int) -> None:
        super().__init__()
        ahead = torch.arange(clips) - torch.arange(clips)[:, None]
        bands = [(way >= a) & (way <= b) for a, b in _NEIGHBOURS for way in (ahead, -ahead)]
        every = torch.stack([*bands, ahead != 0], 2).float()
        self.register_buffer("reaches", every, persistent=False)

    def forward(self, clips: Seq) -> Tensor:
        """[B, T, count], each with a mean of zero over the video."""
        products = clips.values @ clips.values.transpose(1, 2) / clips.values.shape[2]
        sizes = clips.values.square().mean(2, keepdim=True)
        distances = (sizes + sizes.transpose(1, 2) - 2 * products).clamp(min=0).sqrt()
        real = (clips.mask.unsqueeze(1) & clips.mask.unsqueeze(2)).to(distances.dtype)
        totals, counts = (
            (pairs.transpose(0, 1) @ self.reaches).transpose(0, 1)
            for pairs in (distances * real, real)
        )
        means, known = totals / counts.clamp(min=1), counts.clamp(max=1)
        usual = means.sum(1, keepdim=True) / known.sum(1, keepdim=True).clamp(min=1)
        return (means - usual) * known


class MatchHead(nn.Module):
    """Each clip's terms, read from it and its two neighbours, and the sentence's usual lengths."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.of_clips = nn.Linear(width, 3 * len(_TERMS), bias=False)
        self.of_sentence = nn.Linear(width, _LENGTHS)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        # A convolution over time, which is several times faster on a CPU when spelled so.
        taps = zero_padding(self.of_clips(fused.values), fused.mask).transpose(1, 2)
        before, at, after = nn.functional.pad(taps, (1, 1)).chunk(3, 1)
        terms = before[..., :-2] + at[..., 1:-1] + after[..., 2:]
        sentence = torch.zeros_like(fused.values[:, 0]) if query is None else query.mean()
        lengths = self.of_sentence(sentence)
        return dict(zip(_TERMS, terms.unbind(1), strict=True)) | {"lengths": lengths}


class Matcher(PairsBackbone):
    """Matches the sentence to a span's start, end and inside."""

    settings_type = MatcherSettings
    aids = frozenset({"shown"})

    def __init__(self, shape: Shape, settings: MatcherSettings) -> None:
        super().__init__(shape, settings)
        width, rest = shape.width, max(shape.width // 4, 1)
        self.drop, self.novelty = Dropout(shape.dropout), Novelty(shape.clips)
        self.of_clip = nn.Linear(shape.clip_width, width - rest, bias=False)
        self.of_signals = nn.Linear(Novelty.count + _PLACES * settings.position, rest, bias=False)
        self.word_weights = nn.Parameter(torch.zeros(shape.word_width))
        self.of_words = nn.Linear(shape.word_width, width, bias=False)
        self.refine = mlp(width, 2 * width, width)
        self.head = self.new_head()
        self.set_pairs(*clip_pairs(shape.clips))

    def encode_video(self, clips: Seq) -> Seq:
        signals = [self.novelty(clips)]
        if self.settings.position:
            assert clips.places is not None
            places = bumps(clips.places * (_PLACES - 1), _PLACES)
            habit = 1 if self.training else self.settings.habit
            signals.append(habit * places + (1 - habit) * places.mean(2, keepdim=True))
        looks = self.of_clip(self.drop(clips.values))
        return Seq(torch.cat([looks, 3 * self.of_signals(torch.cat(signals, 2))], 2), clips.mask)

    def encode_query(self, query: Query) -> Seq:
        """As a single word."""
        words = query.words
        pooled = attention_pool(0.3 * (words.values @ self.word_weights).unsqueeze(1), words)
        sentence = 2 * self.of_words(pooled)
        return Seq(sentence + self.refine(sentence), words.mask[:, :1])

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        # The constant carries what every sentence has in common.
        return video if query is None else Seq(video.values * (0.3 + query.values), video.mask)

    def new_head(self) -> nn.Module:
        return MatchHead(self.shape.width)

    def loss(self, raw: Raw, target: Target) -> Tensor:
        spans, real = self.pair_spans(target.clips)
        of_spans = listwise_loss(self._score(raw), spans[:1], target.span, real, _SHARPNESS)
        result: Tensor = of_spans + self.settings.clip_weight * _clip_loss(raw["shown"], target)
        return result

    def candidates(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor]:
        spans, real = self.pair_spans(clips)
        logits = mask_logits(_CONFIDENCE * self._score(raw), real)
        return spans, mask_logits(logits.log_softmax(1), real)

    def _score(self, raw: Raw) -> Tensor:
        def at(terms: Tensor, clips: Tensor) -> Tensor:
            return terms.T.contiguous().index_select(0, clips)  # whole rows are quick to pick

        counts = (self.lasts + 1 - self.firsts).float()
        # A long span's inside counts for more than its mean, and for less than its sum.
        shares = (counts**-0.7).unsqueeze(1)
        running = nn.functional.pad(raw["inside"].float().cumsum(1), (1, 0))
        inside = (at(running, self.lasts + 1) - at(running, self.firsts)) * shares
        lengths = 4 * bumps(counts.log() / _LOG_LENGTH_STEP, _LENGTHS) @ raw["lengths"].T
        ends = at(raw["start"], self.firsts) + at(raw["end"], self.lasts)
        return (ends + inside + lengths).T.contiguous()


def _clip_loss(logits: Tensor, target: Target) -> Tensor:
    """Only clips of one video are compared: how much of it the moment fills is given."""
    mask, (start, end) = target.clips.mask, target.span.chunk(2, 1)
    edges = torch.arange(mask.shape[1], device=mask.device)
    shown = (torch.minimum(end, edges + 1) - torch.maximum(start, edges)).clamp(min=0)
    usual, filled = Seq(torch.stack([logits.float(), shown], 2), mask).mean().chunk(2, 1)
    return mean_bce(logits - usual + filled.logit(0.05), shown, mask)
