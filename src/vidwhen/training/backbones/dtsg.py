"""The backbone of D-TSG (Liu, Qu and Hu 2022): co-attention, then two LSTM heads."""

from typing import Literal

import torch
from torch import Tensor, nn

from vidwhen.training.contract import Query, Raw, Seq, Settings, Shape, Target
from vidwhen.training.layers import SelfAttentionEncoder, co_attend, mlp
from vidwhen.training.spans import SpanBackbone, boundary_loss, mean_bce


class DTSGSettings(Settings):
    """docs/methods.md describes each option."""

    scaled: bool = False
    """Whether the co-attention is divided by the root of the width. The paper's is not."""
    boundary_loss: Literal["softmax", "bce"] = "softmax"


class LSTMHead(nn.Module):
    """Gives start and end logits through LSTMs."""

    def __init__(self, width: int) -> None:
        super().__init__()
        names = ("start", "end")
        self.states = nn.ModuleDict({n: nn.LSTM(width, width, batch_first=True) for n in names})
        self.scores = nn.ModuleDict({n: nn.Linear(2 * width, 1) for n in names})

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        values = fused.values
        return {
            name: self.scores[name](torch.cat([values, lstm(values)[0]], -1)).squeeze(2)
            for name, lstm in self.states.items()
        }


class DTSG(SpanBackbone):
    """The backbone of the debiasing paper (Liu, Qu and Hu 2022)."""

    settings_type = DTSGSettings

    def __init__(self, shape: Shape, settings: DTSGSettings) -> None:
        super().__init__(shape, settings)
        width = shape.width
        self.clips = SelfAttentionEncoder(shape.clip_width, shape.clips, shape)
        self.words = SelfAttentionEncoder(shape.word_width, shape.words, shape)
        self.align, self.mix = nn.Linear(width, width, bias=False), mlp(4 * width, width, width)
        self.head = self.new_head()

    def encode_video(self, clips: Seq) -> Seq:
        video: Seq = self.clips(clips)
        return video

    def encode_query(self, query: Query) -> Seq:
        words: Seq = self.words(query.words)
        return words

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        if query is None:
            return video
        words = Seq(self.align(query.values), query.mask)
        similarity = video.values @ words.values.transpose(1, 2)
        if self.settings.scaled:
            similarity = similarity * self.shape.width**-0.5
        return Seq(self.mix(co_attend(similarity, video, words)), video.mask)

    def new_head(self) -> nn.Module:
        return LSTMHead(self.shape.width)

    def loss(self, raw: Raw, target: Target) -> Tensor:
        if self.settings.boundary_loss == "softmax":
            return boundary_loss(raw, target) / 2
        start, end = (
            mean_bce(
                raw[name], nn.functional.one_hot(clip, self.shape.clips).float(), target.clips.mask
            )
            for name, clip in (("start", target.first), ("end", target.last))
        )
        return (start + end) / 2
