"""Scoring a network between epochs."""

from dataclasses import dataclass

import numpy as np
import torch

from vidwhen.core.spans import iou
from vidwhen.evaluation.metrics import Conventions
from vidwhen.localize.trained.decode import Decoding
from vidwhen.training.batches import Loader
from vidwhen.training.dataset import Numbers
from vidwhen.training.network import Network


@dataclass(frozen=True)
class Validation:
    """The validation samples, and how they are decoded and scored."""

    numbers: Numbers
    decoding: Decoding
    conventions: Conventions
    batch: int

    @torch.no_grad()
    def score(self, network: Network, loader: Loader) -> dict[str, float]:
        """In percent, or nothing if there are no samples. Each is answered within its window."""
        if not len(self.numbers):
            return {}
        network.eval()
        dataset, found = loader.dataset, []
        for block in np.array_split(self.numbers, -(-len(self.numbers) // self.batch)):
            arrays = loader.move(dataset.labelled(block))
            spans, scores = (out.cpu().numpy() for out in network(*map(arrays.get, network.inputs)))
            for row, sample in enumerate(dataset.samples[number] for number in block):
                answer = self.decoding.rank(sample.window, spans[row], scores[row], 1)[0][0]
                found.append(iou(answer, self.conventions.truths(sample.example)).max())
        overlaps = np.array(found)
        hits = {f"R1@{m}": self.conventions.reaches(overlaps, m) for m in (0.3, 0.5, 0.7)}
        return {
            name: 100 * float(values.mean()) for name, values in [*hits.items(), ("mIoU", overlaps)]
        }
