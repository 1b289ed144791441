"""Which samples go together, and turning them into a batch."""

import math
from collections.abc import Iterator

import numpy as np
import torch

from vidwhen.datasets.negatives import Negatives
from vidwhen.training.contract import Batch, Negative, Target
from vidwhen.training.dataset import GroundingDataset, Numbers, Tensors
from vidwhen.training.network import Network

_MOST_SCENES_AT_ONCE = 8


class Sampler:
    """An epoch draws as many samples as there are, rounded up to whole batches."""

    def __init__(
        self, scenes: Numbers, batch: int, balanced: bool, per_scene: int | None = None
    ) -> None:
        """`scenes` numbers each training sample's scene."""
        groups = sorted(set(scenes.tolist())) if balanced else []
        self._groups = [np.flatnonzero(scenes == s) for s in groups] or [np.arange(len(scenes))]
        self._at_once = min(len(self._groups), _MOST_SCENES_AT_ONCE)
        batch = min(batch, len(scenes))
        self._each = per_scene if balanced and per_scene else max(batch // self._at_once, 2)
        self.steps = math.ceil(len(scenes) / (self._at_once * self._each))

    def epoch(self, random: np.random.Generator) -> Iterator[Numbers]:
        """Equal blocks from each scene. Smaller scenes go round again."""
        queues = [np.empty(0, np.intp) for _ in self._groups]
        for _ in range(self.steps):
            blocks = []
            for scene in np.sort(random.permutation(len(queues))[: self._at_once]):
                while len(queues[scene]) < self._each:
                    queues[scene] = np.append(
                        queues[scene], random.permutation(self._groups[scene])
                    )
                blocks.append(queues[scene][: self._each])
                queues[scene] = queues[scene][self._each :]
            yield np.concatenate(blocks)


class Loader:
    """Turns samples' numbers into a `Batch` on the training device."""

    def __init__(
        self,
        dataset: GroundingDataset,
        scenes: Numbers,
        negatives: Negatives | None,
        device: torch.device,
    ) -> None:
        self.dataset, self._scenes, self._negatives, self._device = (
            dataset,
            scenes,
            negatives,
            device,
        )

    def batch(self, network: Network, numbers: Numbers, random: np.random.Generator) -> Batch:
        dataset, negative = self.dataset, None
        arrays = self.move(dataset.labelled(numbers))
        clips = network.clips(arrays)
        if self._negatives:
            videos, has_video = self._draw(self._negatives.videos, numbers, random)
            sentences, has_sentence = self._draw(self._negatives.sentences, numbers, random)
            wrong = self.move(dataset.clips(videos) | dataset.query(sentences))
            negative = Negative(network.clips(wrong), has_video, network.query(wrong), has_sentence)
        target = Target(arrays["span"], arrays["first"], arrays["last"], clips, arrays.get("gains"))
        scenes = torch.as_tensor(self._scenes[numbers], dtype=torch.int64, device=self._device)
        return Batch(clips, network.query(arrays), target, scenes, arrays["kinds"], negative)

    def move(self, tensors: Tensors) -> Tensors:
        return {name: tensor.to(self._device) for name, tensor in tensors.items()}

    def _draw(
        self, pools: Numbers, numbers: Numbers, random: np.random.Generator
    ) -> tuple[Numbers, torch.Tensor]:
        """One of each sample's pool. A sample with none stands in for itself, and is masked."""
        sizes = (pools[numbers] >= 0).sum(axis=1)
        drawn = pools[numbers, random.integers(np.maximum(sizes, 1))]
        return np.where(sizes > 0, drawn, numbers), torch.as_tensor(sizes > 0, device=self._device)
