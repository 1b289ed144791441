"""The part of training that is exported: input scaling and the backbone."""

from collections.abc import Iterable, Mapping
from typing import Literal

import torch
from torch import Tensor, nn

from vidwhen.localize.trained.grid import INPUTS
from vidwhen.training.config import Config
from vidwhen.training.contract import Backbone, Query, Repeated, Seq, Shape
from vidwhen.training.registry import backbone_named, method_named


class FeatureScaler(nn.Module):
    """Centres features and brings them to unit size, by figures from the training split."""

    mean: Tensor
    gain: Tensor

    def __init__(self, width: int, centre: Literal["none", "dataset", "video"]) -> None:
        super().__init__()
        self._centre = centre
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("gain", torch.ones(()))

    def fit(self, batches: Iterable[Seq]) -> None:
        if self._centre == "none":
            return
        count, total, squares = 0, torch.zeros_like(self.mean).double(), 0.0
        for items in batches:
            rows = self(items).values[items.mask].double()
            count, total = count + len(rows), total + rows.sum(0)
            squares += float(rows.square().mean(1).sum())
        mean = total / count
        variance = squares / count - float(mean.square().mean())
        self.mean.copy_(mean)
        # Features that never vary have no size to go by.
        self.gain.fill_(variance**-0.5 if variance > 1e-9 * squares / count else 1)

    def forward(self, items: Seq) -> Seq:
        centre = items.mean().unsqueeze(1) if self._centre == "video" else self.mean
        return Seq((items.values - centre).mul_(self.gain * items.mask.unsqueeze(2)), items.mask)


class Network(nn.Module):
    """From a grid's arrays to candidate spans and their scores."""

    def __init__(
        self, config: Config, clip_width: int, word_width: int, extra_inputs: tuple[str, ...] = ()
    ) -> None:
        super().__init__()
        self.inputs = (*INPUTS, *extra_inputs)
        sizes = config.clips, config.words, clip_width, word_width, config.width
        shape = Shape(*sizes, config.dropout, config.heads)
        kind = backbone_named(config.backbone)
        self.backbone: Backbone = kind(shape, config.settings_of(config.backbone))
        for name in config.methods:
            method_named(name).equip(self.backbone, config.settings_of(name))
        self.clip_scaler = FeatureScaler(clip_width, config.centre)
        self.word_scaler = FeatureScaler(
            word_width, "none" if config.centre == "none" else "dataset"
        )

    def clips(self, arrays: Mapping[str, Tensor]) -> Seq:
        clips: Seq = self.clip_scaler(Seq(arrays["clips"], arrays["clip_mask"]))
        clips = Seq(clips.values, clips.mask, arrays["places"], arrays.get("proposals"))
        return Repeated(clips, arrays["video_rows"]) if "video_rows" in arrays else clips

    def query(self, arrays: Mapping[str, Tensor]) -> Query:
        words = self.word_scaler(Seq(arrays["words"], arrays["word_mask"]))
        return Query(words, arrays["letters"], arrays["heads"], arrays["relations"])

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Candidate spans and their scores, from the tensors that `self.inputs` names."""
        arrays = dict(zip(self.inputs, inputs, strict=True))
        clips = self.clips(arrays)
        return self.backbone.candidates(self.backbone(clips, self.query(arrays)).raw, clips)
