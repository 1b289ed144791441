"""Queries: a video and a sentence, with every span in which the sentence is true."""

import posixpath
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from vidwhen.core.sentence import plain_sentence
from vidwhen.datasets.labels import TABLE as TABLE
from vidwhen.datasets.labels import Example, Labels


def query_key(video: str, text: str) -> tuple[str, str]:
    """The same for two spellings of one path and one sentence."""
    path = posixpath.normpath(unicodedata.normalize("NFC", video).replace("\\", "/"))
    return path, plain_sentence(text)


def rows_by_query(examples: Sequence[Example]) -> list[list[int]]:
    """The numbers of the examples that have the same video and words, in order of appearance."""
    groups: dict[object, list[int]] = {}
    for number, example in enumerate(examples):
        key = query_key(example.video, example.text), example.stretch
        groups.setdefault(key, []).append(number)
    return list(groups.values())


def pool_rows(examples: Sequence[Example]) -> list[Example]:
    """One example for each video and sentence. All but its spans are those of its first row."""
    pooled = []
    for numbers in rows_by_query(examples):
        example = examples[numbers[0]]
        if len(numbers) > 1:
            spans = {span for number in numbers for span in examples[number].spans}
            example = replace(example, spans=tuple(sorted(spans)))
        pooled.append(example)
    return pooled


def as_queries(labels: Labels) -> Labels:
    """A table's rows are pooled. A benchmark's stay apart, as its published protocol has them."""
    return replace(labels, examples=pool_rows(labels.examples)) if labels.kind == TABLE else labels
