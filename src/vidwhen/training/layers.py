"""Small layers that several backbones and methods share. None lets padding leak in."""

import math

import torch
from torch import Tensor, nn

from vidwhen.localize.trained.decode import IMPOSSIBLE
from vidwhen.training.contract import Seq, Shape

_FAR = 30  # any smaller exponential soon gives denormal numbers, which a CPU is slow with


def mask_logits(logits: Tensor, mask: Tensor) -> Tensor:
    return logits.masked_fill(~mask, IMPOSSIBLE)


def zero_padding(values: Tensor, mask: Tensor) -> Tensor:
    return values * mask.unsqueeze(-1)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """[B], over every other axis."""
    return (values * mask).flatten(1).sum(1) / mask.flatten(1).sum(1).clamp(min=1)


def standardised(items: Seq) -> Seq:
    return Seq(nn.functional.layer_norm(items.values, items.values.shape[2:]), items.mask)


def last_state(states: Seq) -> Tensor:
    last = (states.mask.sum(1) - 1).view(-1, 1, 1).expand(-1, 1, states.values.shape[2])
    return states.values.gather(1, last).squeeze(1)


def attention_pool(logits: Tensor, items: Seq) -> Tensor:
    """Logits [B, K, N] give K weighted means, [B, K, D]."""
    return mask_logits(logits, items.mask.unsqueeze(1)).softmax(-1) @ items.values


def bumps(values: Tensor, count: int) -> Tensor:
    """[..., count]: how near each value is to 0, 1, 2 and so on."""
    squares = (values.unsqueeze(-1) - torch.arange(count, device=values.device)) ** 2
    return (-squares.clamp(max=_FAR)).exp()


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def sinusoids(length: int, width: int) -> Tensor:
    angles = torch.arange(length)[:, None] * 10_000 ** (-torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


class Dropout(nn.Module):
    """As torch's, with the rate rounded to 256ths. One draw serves eight values, and on a CPU
    drawing is otherwise a third of a small model's step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self._dropped = round(rate * 256)

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self._dropped):
            return values
        if values.device.type != "cpu":
            return nn.functional.dropout(values, self._dropped / 256)
        words = torch.empty(-(-values.numel() // 8), dtype=torch.int64, device=values.device)
        draws = words.random_(-(2**63), 2**63 - 1).view(torch.uint8)[: values.numel()]
        kept = draws.view(values.shape).to(values.dtype).ge_(self._dropped)
        return values * kept.mul_(256 / (256 - self._dropped))


class Attention(nn.Module):
    """Multi-head attention with a mask."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self._heads = math.gcd(width, heads)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)

    def forward(self, asking: Tensor, items: Tensor, allowed: Tensor) -> Tensor:
        """`allowed` is [B, 1, N], or [B, K, N] to let each asker see different items."""

        def split(values: Tensor) -> Tensor:
            return values.reshape(*values.shape[:2], self._heads, -1).transpose(1, 2)

        keys, values = map(split, self.key_value(items).chunk(2, -1))
        bias = (~allowed).unsqueeze(1) * IMPOSSIBLE
        mixed = nn.functional.scaled_dot_product_attention(
            split(self.query(asking)), keys, values, bias
        )
        result: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return result


class AttentionBlock(nn.Module):
    """Attention, a residual step and LayerNorm."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention, self.norm = Attention(width, heads), nn.LayerNorm(width)
        self.drop = Dropout(dropout)

    def forward(self, asking: Tensor, items: Tensor, allowed: Tensor) -> Tensor:
        result: Tensor = self.norm(asking + self.drop(self.attention(asking, items, allowed)))
        return result


class SelfAttentionEncoder(nn.Module):
    """A projection, sinusoidal positions and one block of self-attention."""

    positions: Tensor

    def __init__(self, inputs: int, length: int, shape: Shape) -> None:
        super().__init__()
        width, dropout = shape.width, shape.dropout
        self.project = nn.Sequential(Dropout(dropout), nn.Linear(inputs, width))
        self.block = AttentionBlock(width, shape.heads, dropout)
        self.register_buffer("positions", sinusoids(length, width), persistent=False)

    def forward(self, items: Seq) -> Seq:
        values = self.project(items.values) + self.positions[: items.mask.shape[1]]
        return Seq(self.block(values, values, items.mask.unsqueeze(1)), items.mask)


class BiRNN(nn.Module):
    """A bidirectional RNN whose backward pass starts at each sample's own last item."""

    def __init__(self, kind: type[nn.LSTM] | type[nn.GRU], inputs: int, width: int) -> None:
        super().__init__()
        self.forwards = kind(inputs, width // 2, batch_first=True)
        self.backwards = kind(inputs, width // 2, batch_first=True)

    def forward(self, items: Seq) -> Seq:
        steps = torch.arange(items.mask.shape[1], device=items.mask.device)
        order = torch.where(items.mask, items.mask.sum(1, keepdim=True) - 1 - steps, steps)

        def reverse(values: Tensor) -> Tensor:
            return values.gather(1, order.unsqueeze(2).expand_as(values))

        behind = reverse(self.backwards(reverse(items.values))[0])
        return Seq(torch.cat([self.forwards(items.values)[0], behind], -1), items.mask)


def co_attend(similarity: Tensor, video: Seq, words: Seq) -> Tensor:
    """[V; A; V*A; V*G], where A reads the words and G reads the video back through them."""
    over_words = mask_logits(similarity, words.mask.unsqueeze(1)).softmax(2)
    over_clips = mask_logits(similarity, video.mask.unsqueeze(2)).softmax(1)
    read = over_words @ words.values
    read_back = over_words @ (over_clips.transpose(1, 2) @ video.values)
    return torch.cat([video.values, read, video.values * read, video.values * read_back], -1)
