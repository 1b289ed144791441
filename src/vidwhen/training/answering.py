"""Answering many sentences with a saved model: in batches, on the training device."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from vidwhen.core.spans import Moment
from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.features.sources import FeatureSource
from vidwhen.localize.trained.grid import Arrays
from vidwhen.localize.trained.load import open_model
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.trained.uniform_grid import UniformGrid
from vidwhen.localize.trained.windowed import WindowedModel
from vidwhen.training.config import Config
from vidwhen.training.dataset import check_width
from vidwhen.training.preparation import choose_device
from vidwhen.training.save import read_network

Question = tuple[VideoFeatures, Example]
Answer = Callable[[Iterable[Question], int], Iterator[list[Moment]]]
"""Gives that many moments for each question, in order."""


def questions(examples: Iterable[Example], source: FeatureSource) -> Iterator[Question]:
    """A video is read once for neighbouring examples, and is not kept."""
    key, video = None, None
    for example in examples:
        if video is None or source.key(example) != key:
            key, video = source.key(example), source.load(example)
        yield video, example


def open_trained(
    folder: Path, config: Config, encoder: str | None, examples: Sequence[Example]
) -> TrainedModel:
    """Ready to answer these examples."""
    model = open_model(folder, encoder)
    if config.text_features:
        model.use_sentence_features(Path(config.text_features), examples)
    return model


def can_batch(model: TrainedModel) -> bool:
    """True of the papers' protocols: published features, each video read whole."""
    grid = model.manifest.grid
    return isinstance(grid, UniformGrid) and grid.window_seconds is None and model.scorer is None


def answerer(model: TrainedModel, config: Config) -> Answer:
    """Its answers are those of the exported graph, apart from rounding."""
    if can_batch(model):
        assert isinstance(model, WindowedModel)
        return _Batched(model, config)

    def one_by_one(asked: Iterable[Question], top: int) -> Iterator[list[Moment]]:
        for video, example in asked:
            found = model.prepare(video)(example.text, top)
            yield _moments(example, [(f.start, f.end) for f in found], [f.score for f in found])

    return one_by_one


class _Batched:
    def __init__(self, model: WindowedModel, config: Config) -> None:
        self._model, self._device = model, choose_device(config.device)
        self._network = read_network(model.folder, config).to(self._device)
        self._size = config.at_once

    def __call__(self, asked: Iterable[Question], top: int) -> Iterator[list[Moment]]:
        laid_out, decoding = self._lay_out(asked), self._model.manifest.decoding
        while block := list(islice(laid_out, self._size)):
            inputs = (
                torch.from_numpy(np.stack([arrays[name] for *_, arrays in block])).to(self._device)
                for name in self._network.inputs
            )
            with torch.no_grad():
                spans, scores = (output.cpu().numpy() for output in self._network(*inputs))
            for row, (example, window, _) in enumerate(block):
                seconds, chances = decoding.rank(window, spans[row], scores[row], top)
                yield _moments(example, seconds.tolist(), chances.tolist())

    def _lay_out(self, asked: Iterable[Question]) -> Iterator[tuple[Example, Timeline, Arrays]]:
        last = None
        for video, example in asked:
            if video is not last:
                check_width(video, example, self._model.manifest.features.width)
                last, [(window, clips)] = video, self._model.windows(video)
            yield example, window, clips | self._model.query_arrays(example.text)


def _moments(
    example: Example, spans: Sequence[Sequence[float]], scores: Sequence[float]
) -> list[Moment]:
    """Rounded, as a search gives them."""
    pairs = zip(spans, scores, strict=True)
    return [Moment(example.video, round(a, 6), round(b, 6), score) for (a, b), score in pairs]
