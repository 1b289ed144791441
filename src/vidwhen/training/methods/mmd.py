"""Baselines that match the scenes' distributions directly: MMD and MMA."""

from typing import Any

from pydantic import Field
from torch import Tensor

from vidwhen.training.contract import Backbone, Batch, Method, Need, Settings, Trace
from vidwhen.training.methods.distances import Kernel, mmd


class WeightSettings(Settings):
    """The weight of a method's loss."""

    weight: float = Field(default=1.0, ge=0)


class KernelSettings(WeightSettings):
    """With the kernel of its maximum mean discrepancy."""

    kernel: Kernel = "gaussian"


class SceneMethod(Method):
    """A method that needs batches in blocks of one scene each."""

    @classmethod
    def needs(cls, settings: Any) -> frozenset[Need]:
        return frozenset({Need.SCENES})


class MMD(SceneMethod):
    """Maximum mean discrepancy between the scenes' pooled fused features."""

    settings_type = KernelSettings

    def losses(
        self, model: Backbone, trace: Trace, batch: Batch, progress: float
    ) -> dict[str, Tensor]:
        distance = mmd(batch.by_scene(trace.fused.mean()), self.settings.kernel)
        return {"mmd": self.settings.weight * distance}


class MMA(SceneMethod):
    """After Xu et al. 2019: each modality is aligned, and their fusion too."""

    settings_type = KernelSettings

    def losses(
        self, model: Backbone, trace: Trace, batch: Batch, progress: float
    ) -> dict[str, Tensor]:
        weight, kernel = self.settings.weight, self.settings.kernel
        streams = {"video": trace.video, "text": trace.query, "fused": trace.fused}
        return {
            f"mma {name}": weight * mmd(batch.by_scene(stream.mean()), kernel)
            for name, stream in streams.items()
        }
