"""QVHighlights (Lei et al. 2021). A sentence can have several true windows."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vidwhen.datasets.benchmarks.rows import add_example, positive
from vidwhen.datasets.labels import Example, Labels


def read(path: Path, records: Iterable[tuple[str, Any]], timed: bool) -> Labels:
    labels = Labels(path, "qvhighlights")
    for place, record in records:
        with labels.row(place):
            duration = positive(record, ["duration"])
            if not isinstance(video := record.get("vid"), str):
                raise ValueError("it names no video")
            qid = str(record["qid"]) if "qid" in record else None
            example = Example(video, record.get("query"), (), place, duration, qid=qid)
            add_example(labels, example, record.get("relevant_windows"), timed)
    return labels
