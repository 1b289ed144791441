"""VSLNet (Zhang et al. 2020): VSLBase with query-guided highlighting and recurrent heads."""

import torch
from torch import Tensor, nn

from vidwhen.training.backbones.vslbase import VSLBase, VSLBaseSettings
from vidwhen.training.contract import Raw, Seq, Shape, Target
from vidwhen.training.layers import attention_pool, mlp
from vidwhen.training.spans import boundary_loss, highlight_loss


class VSLNetSettings(VSLBaseSettings):
    """docs/methods.md describes each option."""

    letters: bool = True


class HighlightHead(nn.Module):
    """Gates the clips by query-guided highlighting, then finds the start and end."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.highlight = nn.Linear(width, 1)
        self.start_states = nn.LSTM(width, width, batch_first=True)
        self.end_states = nn.LSTM(width, width, batch_first=True)
        self.start, self.end = mlp(2 * width, width, 1), mlp(2 * width, width, 1)

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        highlight = self.highlight(fused.values)
        lit = fused.values * highlight.sigmoid()
        return self.boundaries(lit) | {"highlight": highlight.squeeze(2)}

    def boundaries(self, values: Tensor) -> Raw:
        starting = self.start_states(values)[0]
        ending = self.end_states(starting)[0]
        return {
            "start": self.start(torch.cat([starting, values], -1)).squeeze(2),
            "end": self.end(torch.cat([ending, values], -1)).squeeze(2),
        }


class VSLNet(VSLBase):
    """Video span localizing network (Zhang et al. 2020)."""

    settings_type = VSLNetSettings

    def __init__(self, shape: Shape, settings: VSLNetSettings) -> None:
        super().__init__(shape, settings)
        self.word_weights = nn.Linear(shape.width, 1, bias=False)
        self.join = nn.Linear(2 * shape.width, shape.width)

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        if query is None:
            return video
        attended = self.attention(video, query)
        sentence = attention_pool(self.word_weights(query.values).transpose(1, 2), query)
        return Seq(self.join(torch.cat([attended, sentence.expand_as(attended)], -1)), video.mask)

    def new_head(self) -> nn.Module:
        return HighlightHead(self.shape.width)

    def loss(self, raw: Raw, target: Target) -> Tensor:
        return boundary_loss(raw, target) + 5 * highlight_loss(raw, target)
