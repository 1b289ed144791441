"""What the benchmarks' readers share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from vidwhen.core.sentence import sentence_fault
from vidwhen.datasets.labels import Example, Labels, checked_span


def number(value: Any, name: str) -> float:
    try:
        if isinstance(value, bool) or not math.isfinite(result := float(value)):
            raise TypeError
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"its {name} is missing or is not a number") from None
    return result


def add_example(
    labels: Labels, example: Example, windows: Any, timed: bool, rate: float = 1
) -> None:
    """`windows` are [start, end] pairs, in units of which `rate` make a second."""
    if not isinstance(example.text, str):
        raise ValueError("its sentence is missing or is not text")
    if fault := sentence_fault(example.text):
        raise ValueError(f"its sentence {fault}")
    spans = []
    if timed:
        pairs = isinstance(windows, list) and all(isinstance(w, list) for w in windows)
        if not (pairs and {len(window) for window in windows} == {2}):
            raise ValueError("its times are missing or are not [start, end]")
        for start, end in windows:
            seconds = number(start, "start") / rate, number(end, "end") / rate
            spans.append(checked_span(*seconds, example.duration))
    labels.examples.append(replace(example, text=example.text.strip(), spans=tuple(spans)))


def captions(video: str, entry: Any) -> Iterator[tuple[str, Any, Any]]:
    """(place, sentence, window) from an entry with parallel `sentences` and `timestamps`."""
    fields = entry if isinstance(entry, dict) else {}
    sentences, windows = fields.get("sentences"), fields.get("timestamps")
    if not (isinstance(sentences, list) and isinstance(windows, list)):
        raise ValueError("it needs lists of `sentences` and `timestamps`")
    if len(sentences) != len(windows):
        raise ValueError(f"it has {len(sentences)} sentences and {len(windows)} timestamps")
    for count, pair in enumerate(zip(sentences, windows, strict=True), 1):
        yield f"{video}, sentence {count}", *pair


def positive(entry: Any, names: Sequence[str]) -> float:
    """The first of these fields that the entry has."""
    fields = entry if isinstance(entry, dict) else {}
    name = next((name for name in names if name in fields), names[0])
    if (value := number(fields.get(name), name)) <= 0:
        raise ValueError(f"its {name} is {value:g}")
    return value
