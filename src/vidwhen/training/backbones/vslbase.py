"""VSLBase (Zhang et al. 2020), with the MLP heads that Wang et al. 2023 give it."""

import torch
from pydantic import Field
from torch import Tensor, nn

from vidwhen.training.contract import Query, Raw, Seq, Settings, Shape, Target
from vidwhen.training.layers import Attention, Dropout, co_attend, mlp, zero_padding
from vidwhen.training.spans import SpanBackbone, boundary_loss, highlight_loss

_KERNEL = 7
_LETTER_WIDTH, _LETTER_FILTERS = 50, (10, 20, 30, 40)


class VSLBaseSettings(Settings):
    """docs/methods.md describes each option."""

    blocks: int = Field(default=4, ge=0, le=16)
    letters: bool = False
    """Whether a character CNN reads each word's spelling."""


class ConvBlock(nn.Module):
    """One convolutional layer of the feature encoder."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.drop = nn.LayerNorm(width), Dropout(dropout)
        # Two-dimensional, because that takes [B, T, D] without a copy and is faster for it.
        self.depthwise = nn.Conv2d(width, width, (1, _KERNEL), 1, (0, 3), groups=width, bias=False)
        self.pointwise = nn.Linear(width, width)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        picture = zero_padding(self.norm(values), mask).unsqueeze(1).permute(0, 3, 1, 2)
        mixed = self.depthwise(picture).permute(0, 2, 3, 1).squeeze(1)
        result: Tensor = values + self.drop(self.pointwise(mixed).relu())
        return result


class FeatureEncoder(nn.Module):
    """Convolutions and self-attention over clips or words."""

    def __init__(self, shape: Shape, blocks: int) -> None:
        super().__init__()
        width = shape.width
        self.positions = nn.Parameter(torch.randn(max(shape.clips, shape.words), width))
        self.blocks = nn.ModuleList(ConvBlock(width, shape.dropout) for _ in range(blocks))
        self.attention_norm, self.attention = nn.LayerNorm(width), Attention(width, shape.heads)
        self.linear_norm, self.linear = nn.LayerNorm(width), nn.Linear(width, width)
        self.drop = Dropout(shape.dropout)

    def forward(self, values: Tensor, mask: Tensor) -> Seq:
        values = values + self.positions[: mask.shape[1]]
        for block in self.blocks:
            values = block(values, mask)
        normed = self.attention_norm(values)
        values = values + self.drop(self.attention(normed, normed, mask.unsqueeze(1)))
        return Seq(values + self.drop(self.linear(self.linear_norm(values))), mask)


class LetterCNN(nn.Module):
    """Embeds each word from its bytes."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(256, _LETTER_WIDTH, padding_idx=0)
        self.filters = nn.ModuleList(
            nn.Linear(span * _LETTER_WIDTH, count) for span, count in enumerate(_LETTER_FILTERS, 1)
        )

    def forward(self, letters: Tensor) -> Tensor:
        # A batch repeats most of its words, so each is read once.
        spellings, places = letters.flatten(0, 1).long(), None
        if self.training:
            spellings, places = torch.unique(spellings, dim=0, return_inverse=True)
        embedded, length, found = self.embed(spellings), letters.shape[2], []
        for span, bank in enumerate(self.filters, 1):
            grams = torch.cat([embedded[:, i : length - span + 1 + i] for i in range(span)], -1)
            found.append(bank(grams).relu().amax(1))
        vectors = torch.cat(found, -1)
        if places is not None:
            vectors = vectors.index_select(0, places)
        return vectors.reshape(*letters.shape[:2], -1)


class ContextQueryAttention(nn.Module):
    """Lets the clips and the words attend to each other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.randn(3, width) * width**-0.5)
        self.out = nn.Linear(4 * width, width)

    def forward(self, video: Seq, words: Seq) -> Tensor:
        of_clip, of_word, of_both = self.weights.unbind()
        similarity = (video.values * of_both + of_word) @ words.values.transpose(1, 2)
        similarity = similarity + (video.values @ of_clip).unsqueeze(2)
        result: Tensor = self.out(co_attend(similarity, video, words))
        return result


class MLPHead(nn.Module):
    """Gives each clip's logits through MLPs."""

    def __init__(self, width: int) -> None:
        super().__init__()
        names = ("start", "end", "highlight")
        self.predictors = nn.ModuleDict({name: mlp(width, width, 1) for name in names})

    def forward(self, fused: Seq, query: Seq | None) -> Raw:
        return {name: layers(fused.values).squeeze(2) for name, layers in self.predictors.items()}


class VSLBase(SpanBackbone):
    """The span-based baseline of Zhang et al. 2020, with the scene-robust paper's heads."""

    settings_type = VSLBaseSettings
    aids = frozenset({"highlight"})

    def __init__(self, shape: Shape, settings: VSLBaseSettings) -> None:
        super().__init__(shape, settings)
        self.letters = LetterCNN() if settings.letters else None
        word_width = shape.word_width + settings.letters * sum(_LETTER_FILTERS)
        self.drop = Dropout(shape.dropout)
        self.project_clips = nn.Linear(shape.clip_width, shape.width)
        self.project_words = nn.Linear(word_width, shape.width)
        self.encoder = FeatureEncoder(shape, settings.blocks)  # shared by clips and words
        self.attention = ContextQueryAttention(shape.width)
        self.head = self.new_head()

    def encode_video(self, clips: Seq) -> Seq:
        video: Seq = self.encoder(self.project_clips(self.drop(clips.values)), clips.mask)
        return video

    def encode_query(self, query: Query) -> Seq:
        vectors = query.words.values
        if self.letters:
            vectors = torch.cat([vectors, self.letters(query.letters)], -1)
        words: Seq = self.encoder(self.project_words(self.drop(vectors)), query.words.mask)
        return words

    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        return video if query is None else Seq(self.attention(video, query), video.mask)

    def new_head(self) -> nn.Module:
        return MLPHead(self.shape.width)

    def loss(self, raw: Raw, target: Target) -> Tensor:
        return highlight_loss(raw, target) + 0.2 * boundary_loss(raw, target)
