"""What backbones and methods see of each other, and of the data.

Shapes: B samples, T clips, M words, N fused positions, P candidates, D width.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn

Raw = dict[str, Tensor]
"""A head's outputs before any activation, so that two heads' can be mixed. Each is [B, ...]."""


class Settings(BaseModel):
    """Typed options. Unknown names and wrong types are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Shape:
    """The sizes that a backbone is built for.

    `clips` is T and `words` is M. `clip_width` and `word_width` are those of the inputs, and
    `width` is D, that of the encoded video, the encoded query and the fused features alike.
    No attention has more than `heads` heads.
    """

    clips: int
    words: int
    clip_width: int
    word_width: int
    width: int
    dropout: float
    heads: int = 8


@dataclass(frozen=True)
class Seq:
    """A batch of padded sequences: `values` [B, N, D], and `mask` [B, N], false on padding.

    Clips and words are padded at the end.

    Input clips also have `places` [B, T], where each lies in its video from 0 to 1. With
    `Need.ANCHOR` and our encoder they have `proposals` [B, P, columns], the zero-shot candidates.
    """

    values: Tensor
    mask: Tensor
    places: Tensor | None = None
    proposals: Tensor | None = None

    def mean(self) -> Tensor:
        """[B, D] over the real positions."""
        shares = self.mask / self.mask.sum(1, keepdim=True).clamp(min=1)
        return (shares.unsqueeze(1) @ self.values).squeeze(1)

    def blocks(self, count: int) -> list["Seq"]:
        """The samples, in that many equal blocks."""
        return list(map(Seq, self.values.chunk(count), self.mask.chunk(count)))

    def take(self, rows: Tensor) -> "Seq":
        """These samples."""
        values, mask = self.values.index_select(0, rows), self.mask[rows]
        places, proposals = (x if x is None else x[rows] for x in (self.places, self.proposals))
        return Seq(values, mask, places, proposals)


class Repeated(Seq):
    """The clips of samples that share videos: sample i has `videos[rows[i]]`."""

    videos: Seq
    rows: Tensor

    def __init__(self, videos: Seq, rows: Tensor) -> None:
        places = None if videos.places is None else videos.places[rows]
        vars(self).update(videos=videos, rows=rows, mask=videos.mask[rows], places=places)

    @cached_property
    def values(self) -> Tensor:
        """Copied out only if they are asked for."""
        return self.videos.values.index_select(0, self.rows)


@dataclass(frozen=True)
class Query:
    """A batch of sentences: `words`, their `letters` [B, M, 16] as bytes, and their parse.

    A word's letters are 0 after its end.

    `heads` [B, M] is the word that each depends on, and `relations` [B, M] says how. A relation
    is 0 where a word has no head, or there is no parse.
    """

    words: Seq
    letters: Tensor
    heads: Tensor
    relations: Tensor


@dataclass(frozen=True)
class Target:
    """The truth for a batch of `clips`, on the grid where clip i covers [i, i + 1).

    `span` is [B, 2]. `first` and `last` [B] are the end clips of the stretch that overlaps it best.
    With proposals, `gains` [B, P] says how good an answer each one is, from 0 to 1.
    """

    span: Tensor
    first: Tensor
    last: Tensor
    clips: Seq
    gains: Tensor | None = None


class Need(Enum):
    """What a backbone or a method asks to have in each batch.

    SCENES gives equal blocks of samples by scene, TAGS marks nouns and verbs, NEGATIVES adds a
    wrong video and sentence, PARSE a dependency parse, and ANCHOR the zero-shot proposals.
    With SAME_VIDEO, a wrong sentence is one that is true at another time in the sample's video.
    EVEN_CLIPS rules out proposals.
    """

    SCENES = "scenes"
    TAGS = "tags"
    NEGATIVES = "negatives"
    PARSE = "parse"
    ANCHOR = "anchor"
    SAME_VIDEO = "same video"
    EVEN_CLIPS = "even clips"


@dataclass(frozen=True)
class Negative:
    """Another video and another sentence for each sample, and whether each one exists."""

    clips: Seq
    has_clips: Tensor
    query: Query
    has_query: Tensor


@dataclass(frozen=True)
class Batch:
    """With Need.SCENES, it is equal blocks of samples, one block for each scene in it."""

    clips: Seq
    query: Query
    target: Target
    scenes: Tensor
    """[B] numbers from 0."""
    kinds: Tensor
    """[B, M]: with Need.TAGS, 1 for a noun and 2 for a verb."""
    negative: Negative | None = None

    @cached_property
    def present_scenes(self) -> list[int]:
        """The scene of each block."""
        return list(dict.fromkeys(self.scenes.tolist()))

    def by_scene(self, values: Tensor) -> Tensor:
        """[B, ...] as [scenes, samples, ...]."""
        return values.reshape(len(self.present_scenes), -1, *values.shape[1:])


@dataclass(frozen=True)
class Trace:
    """One pass of the backbone."""

    video: Seq
    query: Seq
    fused: Seq
    raw: Raw


class Backbone(nn.Module, ABC):
    """A localizer in steps. Its constructor must set `head = self.new_head()`."""

    settings_type: ClassVar[type[Settings]] = Settings
    needs: ClassVar[frozenset[Need]] = frozenset()
    aids: ClassVar[frozenset[str]] = frozenset()
    """Outputs that only help training and do not place the span."""
    head: nn.Module

    def __init__(self, shape: Shape, settings: Any) -> None:
        super().__init__()
        self.shape, self.settings = shape, settings

    @abstractmethod
    def encode_video(self, clips: Seq) -> Seq: ...

    @abstractmethod
    def encode_query(self, query: Query) -> Seq: ...

    @abstractmethod
    def fuse(self, video: Seq, query: Seq | None) -> Seq:
        """Without a query: the video alone, in the same shape."""

    @abstractmethod
    def new_head(self) -> nn.Module:
        """A fresh module that maps (fused: Seq, query: Seq | None) to Raw."""

    @abstractmethod
    def loss(self, raw: Raw, target: Target) -> Tensor:
        """[B]"""

    @abstractmethod
    def candidates(self, raw: Raw, clips: Seq) -> tuple[Tensor, Tensor]:
        """Grid spans [B, P, 2] and log-probabilities [B, P], -1e4 where impossible."""

    def encode_once(self, clips: Seq) -> Seq:
        """As `encode_video`, with the work done once for samples that share a video."""
        if isinstance(clips, Repeated):
            return self.encode_video(clips.videos).take(clips.rows)
        return self.encode_video(clips)

    def forward(self, clips: Seq, query: Query) -> Trace:
        video, words = self.encode_once(clips), self.encode_query(query)
        fused = self.fuse(video, words)
        return Trace(video, words, fused, self.head(fused, words))


@dataclass(frozen=True)
class Setup:
    """What a method may use to build its own modules. It must not keep `backbone`."""

    backbone: Backbone
    scenes: int
    new_backbone: Callable[[], Backbone] = field(repr=False)
    """An independent copy with the same initial weights."""


class Method(nn.Module):
    """A change to training. None of its parameters are exported."""

    settings_type: ClassVar[type[Settings]] = Settings

    def __init__(self, setup: Setup, settings: Any) -> None:
        super().__init__()
        self.settings = settings

    @classmethod
    def needs(cls, settings: Any) -> frozenset[Need]:
        return frozenset()

    @classmethod
    def equip(cls, backbone: Backbone, settings: Any) -> None:
        """Add to the backbone any layer that must stay at inference."""

    def augment(self, batch: Batch) -> Batch:
        """What is trained on in the batch's place."""
        return batch

    def adjust(self, raw: Raw, trace: Trace, batch: Batch) -> Raw:
        """The outputs on which the backbone's loss is taken."""
        return raw

    def losses(
        self, model: Backbone, trace: Trace, batch: Batch, progress: float
    ) -> dict[str, Tensor]:
        """Named, weighted scalars, to be added. `progress` runs from 0 to 1 over training."""
        return {}

    def after_step(self, model: Backbone) -> None:
        """The weights have changed. State that is kept in buffers survives a resumed run."""

    def after_epoch(self, score: float | None, progress: float) -> None:
        """`score` is the validation figure that chooses the epoch, if there is one."""

    def finish(self, model: Backbone) -> bool:
        """It may replace the kept epoch's weights, and says whether it did."""
        return False
