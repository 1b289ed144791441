"""Scene-robust localization (Wang et al. 2023): align the scenes, and give each its own head."""

from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from vidwhen.training.contract import (
    Backbone,
    Batch,
    Method,
    Need,
    Raw,
    Seq,
    Settings,
    Setup,
    Trace,
)
from vidwhen.training.methods.distances import (
    Kernel,
    draw_mixture,
    scene_distances,
    squared_distances,
    with_mixed_scene,
)

Stream = Literal["video", "fused", "text"]


class SceneRobustSettings(Settings):
    """docs/methods.md describes each option."""

    weight: float = Field(default=1.0, ge=0)
    """The paper's lambda_maa."""
    align: tuple[Stream, ...] = ("video", "fused")
    fused_share: float = Field(default=0.2, ge=0, le=1)
    """The paper's lambda_f. The other aligned streams share the rest."""
    intra: bool = True
    inter: bool = True
    kernel: Kernel = "gaussian"
    mixup: bool = True
    mixup_terms: Literal["both", "intra"] = "both"
    """A mixed scene has less spread than a real one, so its inter term rewards shrinking."""
    beta: float = Field(default=1.0, gt=0)
    frd: bool = True
    gamma: float = Field(default=0.1, ge=0, le=1)
    same_action: float = Field(default=0.0, ge=0)
    """Ours: the weight of a pull between moments that have one sentence and different scenes."""

    def shares(self) -> dict[Stream, float]:
        others = [stream for stream in dict.fromkeys(self.align) if stream != "fused"]
        fused = (self.fused_share if others else 1.0) * ("fused" in self.align)
        shares: dict[Stream, float] = {stream: (1 - fused) / len(others) for stream in others}
        return shares | {"fused": fused} if fused else shares


class SceneRobust(Method):
    """Aligns the scenes' features, and gives each scene a head of its own in training."""

    settings_type = SceneRobustSettings
    settings: SceneRobustSettings

    def __init__(self, setup: Setup, settings: SceneRobustSettings) -> None:
        super().__init__(setup, settings)
        count = setup.scenes if settings.frd and settings.gamma else 0
        self.scene_heads = nn.ModuleList(setup.backbone.new_head() for _ in range(count))
        self._aids = setup.backbone.aids

    @classmethod
    def needs(cls, settings: Any) -> frozenset[Need]:
        return frozenset({Need.SCENES})

    def adjust(self, raw: Raw, trace: Trace, batch: Batch) -> Raw:
        """Refinement by decomposition: what only one scene needs goes into that scene's head."""
        if not self.scene_heads:
            return raw
        scenes = batch.present_scenes
        blocks = zip(
            scenes, trace.fused.blocks(len(scenes)), trace.query.blocks(len(scenes)), strict=True
        )
        outputs = [self.scene_heads[scene](fused, query) for scene, fused, query in blocks]
        return raw | {
            name: torch.lerp(
                shared, torch.cat([output[name] for output in outputs]), self.settings.gamma
            )
            for name, shared in raw.items()
            if name not in self._aids
        }

    def losses(
        self, model: Backbone, trace: Trace, batch: Batch, progress: float
    ) -> dict[str, Tensor]:
        settings, losses = self.settings, {}
        streams = {"video": trace.video, "fused": trace.fused, "text": trace.query}
        scenes, samples = batch.by_scene(batch.scenes).shape
        mixture = draw_mixture(scenes, samples, settings.beta) if settings.mixup else None
        for stream, share in settings.shares().items():
            real = batch.by_scene(streams[stream].mean())
            every = real if mixture is None else with_mixed_scene(real, mixture)
            intra, inter = scene_distances(every, settings.kernel)
            if settings.mixup_terms == "intra":
                inter = scene_distances(real, settings.kernel)[1]
            distance = settings.intra * intra + settings.inter * inter
            losses[f"align {stream}"] = settings.weight * share * distance
        if settings.same_action:
            losses["align actions"] = settings.same_action * same_action_distance(trace, batch)
        return losses


def same_action_distance(trace: Trace, batch: Batch) -> Tensor:
    """The mean squared distance between such moments, as a share of that between any two."""
    clips = torch.arange(trace.video.mask.shape[1], device=batch.scenes.device)
    inside = (clips >= batch.target.first[:, None]) & (clips <= batch.target.last[:, None])
    distances = squared_distances(Seq(trace.video.values, inside).mean().float())
    sentences = torch.unique(batch.query.words.mean(), dim=0, return_inverse=True)[1]
    pairs = (sentences[:, None] == sentences) & (batch.scenes[:, None] != batch.scenes)
    usual: Tensor = pairs.sum() * distances.mean()
    return torch.sum(distances * pairs) / usual.clamp(min=1e-6)
