"""Labels that are only ever trained on, such as a dataset's timed actions."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from vidwhen.core.errors import VidwhenError
from vidwhen.core.spans import Span
from vidwhen.core.text_files import read_bytes
from vidwhen.datasets.labels import Example, Labels, count_labels
from vidwhen.datasets.read import read_labels
from vidwhen.features.sources import FeatureSource, PublishedFeatures
from vidwhen.training.config import Config

_USUAL_SHARE = 0.95


def extra_labels(
    config: Config, source: FeatureSource, train: Sequence[Example], held: Sequence[Example]
) -> list[Example]:
    """Those of videos that `train` has, so they bring in no new video, scene or person.

    None touches `held` footage, or is longer than nearly all of `train`'s.
    """
    if not config.extra:
        return []
    trained, longest = {source.key(e): e for e in train}, _longest(train)
    barred = defaultdict[str | None, list[Span]](list)
    for example in held:
        barred[source.key(example)].append(example.stretch or (0, np.inf))
    found = []
    for labels in _read(config):
        named = {example.video: example for example in labels.examples}
        keys = {video: _key(labels, example, source) for video, example in named.items()}
        for example in labels.examples:
            if (key := keys[example.video]) is None or (like := trained.get(key)) is None:
                continue
            duration = like.duration or np.inf
            spans = tuple(
                (start, end)
                for start, end in example.spans
                if 0 < min(end, duration) - start <= longest
                and not any(start < stop and begin < end for begin, stop in barred[key])
            )
            if spans:
                place = f"{labels.path.name}, {example.place}"
                found.append(
                    Example(like.video, example.text, spans, place, like.duration, like.scene)
                )
    return found


def describe_extra(
    config: Config, source: FeatureSource, train: Sequence[Example], held: Sequence[Example]
) -> str:
    """How many are used, and why the rest are not. It is an error that none is."""
    used = count_labels(extra_labels(config, source, train, held))
    given = sum(count_labels(labels.examples) for labels in _read(config))
    rule = f"are of the training videos and last at most {_longest(train):.1f} s"
    if not used:
        raise VidwhenError(
            f"{config.extra[0]}: none of the extra labels {rule}. Name its videos as the labels do."
        )
    return f"{used:,} of {given:,} extra labels {rule}. Only those are used."


def file_digest(name: str | Path) -> str:
    return hashlib.sha256(read_bytes(Path(name))).hexdigest()


def _longest(train: Sequence[Example]) -> float:
    lengths = [end - start for example in train for start, end in example.spans]
    return float(np.quantile(lengths, _USUAL_SHARE, method="higher")) + 1e-6


def _key(labels: Labels, example: Example, source: FeatureSource) -> str | None:
    if isinstance(source, PublishedFeatures):
        return source.find(example.video)
    path = labels.video_file(example)
    return source.key(replace(example, video=str(path.resolve()))) if path else None


def _read(config: Config) -> list[Labels]:
    paths = dict.fromkeys(Path(name).resolve() for name in config.extra)
    return [_read_once(path, file_digest(path), config.skip_bad_extra) for path in paths]


@lru_cache(4)
def _read_once(path: Path, digest: str, skip_bad_rows: bool) -> Labels:
    """Every run of an experiment asks for it."""
    return read_labels(path, skip_bad_rows=skip_bad_rows)
