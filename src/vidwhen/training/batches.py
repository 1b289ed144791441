"""Which samples go together, and turning them into a batch."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch

from vidwhen.training.contract import Batch, Negative, Target
from vidwhen.training.dataset import GroundingDataset, Numbers, Tensors
from vidwhen.training.network import Network

_MOST_SCENES_AT_ONCE = 8
_AHEAD_OF_A_GPU = 2


class Sampler:
    """An epoch draws as many samples as there are, rounded up to whole batches."""

    def __init__(
        self,
        scenes: Numbers,
        batch: int,
        balanced: bool,
        per_scene: int | None = None,
        windows: Numbers | None = None,
    ) -> None:
        """Each training sample has a scene. Given `windows`, those of one window stay together."""
        self._windows = windows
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
                    queues[scene] = np.append(queues[scene], self._shuffled(scene, random))
                blocks.append(queues[scene][: self._each])
                queues[scene] = queues[scene][self._each :]
            yield np.concatenate(blocks)

    def _shuffled(self, scene: int, random: np.random.Generator) -> Numbers:
        samples = random.permutation(self._groups[scene])
        if self._windows is None:
            return samples
        turns = random.permutation(self._windows.max() + 1)[self._windows[samples]]
        return samples[np.argsort(turns, kind="stable")]

    def passes(self, micro_batch: int | None) -> list[Numbers]:
        """The places in a batch that go through the network together.

        Each pass has equal blocks from every scene, of two samples at least.
        """
        places = np.arange(self._at_once * self._each).reshape(self._at_once, -1)
        most = max((micro_batch or places.size) // self._at_once, 2)
        count = min(math.ceil(self._each / most), self._each // 2)
        return [part.flatten() for part in np.array_split(places, count, axis=1)]


@dataclass(frozen=True)
class Fetched:
    """Some samples' tensors and those of their negatives, not yet on the training device."""

    numbers: Numbers
    true: Tensors
    wrong: Tensors


class Loader:
    """Turns samples' numbers into a `Batch` on the training device."""

    def __init__(
        self,
        dataset: GroundingDataset,
        scenes: Numbers,
        negatives: Numbers | None,
        device: torch.device,
        by_video: bool = False,
    ) -> None:
        """`negatives` is as `mine_negatives` gives it."""
        self.dataset, self._scenes, self._negatives = dataset, scenes, negatives
        self._device, self._by_video = device, by_video

    def batch(self, network: Network, numbers: Numbers, random: np.random.Generator) -> Batch:
        return self.assemble(network, *self._fetch(numbers, [np.arange(len(numbers))], random))

    def fetch_ahead(
        self,
        batches: Iterable[Numbers],
        passes: list[Numbers],
        random: np.random.Generator,
        ahead: int | None,
    ) -> Iterator[list[Fetched]]:
        """Each batch in its passes. One thread reads `ahead` batches early, so draws keep order."""
        if ahead is None:
            ahead = 0 if self._device.type == "cpu" else _AHEAD_OF_A_GPU
        if not ahead:
            yield from (self._fetch(numbers, passes, random) for numbers in batches)
            return
        with ThreadPoolExecutor(1) as reader:
            waiting: deque[Future[list[Fetched]]] = deque()
            for numbers in batches:
                waiting.append(reader.submit(self._fetch, numbers, passes, random))
                if len(waiting) > ahead:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    def assemble(self, network: Network, fetched: Fetched) -> Batch:
        true, wrong, negative = self.move(fetched.true), self.move(fetched.wrong), None
        clips = network.clips(true)
        if wrong:
            parts = network.clips(wrong), wrong["has_clips"], network.query(wrong)
            negative = Negative(*parts, wrong["has_query"])
        target = Target(true["span"], true["first"], true["last"], clips, true.get("gains"))
        return Batch(clips, network.query(true), target, true["scenes"], true["kinds"], negative)

    def move(self, tensors: Tensors) -> Tensors:
        return {
            name: tensor.to(self._device, non_blocking=self._device.type == "cuda")
            for name, tensor in tensors.items()
        }

    def _fetch(
        self, numbers: Numbers, passes: list[Numbers], random: np.random.Generator
    ) -> list[Fetched]:
        dataset, parts, drawn = self.dataset, [], None
        if (partners := self._negatives) is not None:
            drawn = partners[numbers, random.integers(partners.shape[1], size=(2, len(numbers)))]
        for places in passes:
            chosen, wrong = numbers[places], {}
            true = dataset.labelled(chosen, self._by_video)
            true["scenes"] = torch.tensor(self._scenes[chosen]).long()
            if drawn is not None:
                # A sample with no partner stands in for itself, and is masked.
                exists = drawn[:, places] >= 0
                videos, sentences = np.where(exists, drawn[:, places], chosen)
                wrong = dataset.clips(videos, self._by_video) | dataset.query(sentences)
                wrong["has_clips"], wrong["has_query"] = torch.tensor(exists)
            parts.append(Fetched(chosen, self._pinned(true), self._pinned(wrong)))
        return parts

    def _pinned(self, tensors: Tensors) -> Tensors:
        """Only pinned memory is copied to a GPU while that computes."""
        if self._device.type != "cuda":
            return tensors
        return {name: tensor.pin_memory() for name, tensor in tensors.items()}
