"""Whether a trained model uses its inputs: spoil one, and see what changes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from vidwhen.core.errors import warn
from vidwhen.core.spans import iou
from vidwhen.datasets.labels import Example
from vidwhen.evaluation import bias
from vidwhen.evaluation.metrics import Conventions, score_queries
from vidwhen.features.sources import FeatureSource
from vidwhen.text.tagging import NOUN, VERB, only, require_tagger, tag_sentences
from vidwhen.training.answering import Answer, Question, questions
from vidwhen.training.batches import Loader
from vidwhen.training.network import Network

TRIALS = (bias.SWAPPED, bias.NOUNS, bias.VERBS, bias.SHUFFLED, bias.MOVED)

_IGNORES_FROM = 75  # percent of answers unchanged; models that read the sentence keep about 30
_SAME_IOU = 0.8
_LEAST_PAIRS, _MOST_PAIRS = 20, 128


def spoiled_recall(
    trial: str,
    examples: Sequence[Example],
    source: FeatureSource,
    answer: Answer,
    conventions: Conventions,
) -> float:
    """R@1 at IoU 0.5 in one of the bias report's trials, in percent."""
    asked: list[Example] = []

    def spoiled() -> Iterator[Question]:
        random = np.random.default_rng(0)
        for video, example in questions(_reworded(trial, examples), source):
            if trial == bias.SHUFFLED:
                video = bias.reorder(video, random.permutation(len(video.times)), video.edges)
            elif trial == bias.MOVED:
                video, spans = bias.move_moment(video, conventions.truths(example), random)
                example = replace(example, spans=spans, duration=None)
            asked.append(example)
            yield video, example

    answers = list(answer(spoiled(), 1))
    return 100 * float(score_queries(asked, answers, conventions)[bias.METRIC].mean())


def _reworded(trial: str, examples: Sequence[Example]) -> list[Example]:
    texts = [example.text for example in examples]
    if trial == bias.SWAPPED:
        texts = bias.swapped(examples)
    elif kind := {bias.NOUNS: NOUN, bias.VERBS: VERB}.get(trial):
        tags = tag_sentences(texts, require_tagger())
        texts = [only(kind, text, tags[text]) for text in texts]
    return [replace(example, text=text) for example, text in zip(examples, texts, strict=True)]


@torch.no_grad()
def unchanged_answers(network: Network, loader: Loader, batch: int) -> float | None:
    """The percentage of best spans that stay put when a sample is given another's sentence.

    None if too few sentences differ, or if the model's proposals have read the sentence already.
    """
    dataset, random = loader.dataset, np.random.default_rng(0)
    texts = np.unique([sample.example.text for sample in dataset.samples], return_inverse=True)[1]
    own, others = (random.permutation(len(texts)) for _ in range(2))
    pairs = np.column_stack([own, others])[texts[own] != texts[others]][:_MOST_PAIRS]
    if len(pairs) < _LEAST_PAIRS or "proposals" in network.inputs:
        return None
    network.eval()
    same = []
    for block in np.array_split(pairs, -(-len(pairs) // batch)):
        best = []
        for sentences in block.T:
            arrays = loader.move(dataset.labelled(block[:, 0]) | dataset.query(sentences))
            spans, scores = (out.cpu() for out in network(*map(arrays.get, network.inputs)))
            best.append(spans[torch.arange(len(block)), scores.argmax(1)].numpy())
        same.append(iou(*best) > _SAME_IOU)
    return round(100 * float(np.concatenate(same).mean()), 1)


def warn_if_sentence_is_ignored(training: Mapping[str, Any]) -> None:
    """`training` is a manifest's."""
    if (unchanged := training.get("unchanged_by_another_sentence") or 0) >= _IGNORES_FROM:
        warn(
            f"The model mostly ignores the sentence: {unchanged:.0f}% of its answers stay the same "
            "when it is given another. Train for more epochs or on more labels, or try another "
            "backbone."
        )
