"""Prediction files: JSON Lines, one line for each label."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path, PureWindowsPath
from typing import Any

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.files import atomic_write
from vidwhen.core.sentence import plain_sentence, quote
from vidwhen.core.spans import MATCH_SCORE, Moment
from vidwhen.core.text_files import json_records, read_text
from vidwhen.core.timeparse import parse_time
from vidwhen.datasets.labels import Example, Labels
from vidwhen.datasets.queries import TABLE, query_key
from vidwhen.evaluation.metrics import Answer

_PLAIN_FIELDS = itemgetter("start", "end", "score")


@dataclass(slots=True)
class _Line:
    video: str
    text: str
    moments: list[Answer]


def write_predictions(
    path: Path, examples: Sequence[Example], answers: Sequence[Sequence[Moment]]
) -> None:
    with atomic_write(path) as file:
        for example, moments in zip(examples, answers, strict=True):
            listed = [
                {"start": m.start, "end": m.end, "score": m.score}
                | ({"verified": True} if m.verified else {})
                for m in moments
            ]
            line = {"video": example.video, "text": example.text, "moments": listed}
            file.write(json.dumps(line).encode() + b"\n")


def read_predictions(path: Path, labels: Labels) -> list[list[Moment]]:
    return [
        [Moment(example.video, answer.start, answer.end, answer.score) for answer in answers]
        for example, answers in zip(labels.examples, read_answers(path, labels), strict=True)
    ]


def read_answers(path: Path, labels: Labels) -> list[list[Answer]]:
    """The moments for each example. Lines are matched by video and sentence, then by order.

    A table's examples are queries, which may have a line for each of their rows. The first counts.
    """
    lines = []
    for place, record in json_records(path, read_text(path)):
        try:
            lines.append(_parse_line(record))
        except (ValueError, OverflowError) as error:
            raise VidwhenError(f"{path}, {place}: {error}. Correct that prediction.") from error

    if labels.kind == TABLE:
        firsts: dict[tuple[str, str], _Line] = {}
        for line in lines:
            firsts.setdefault(query_key(line.video, line.text), line)
        lines = list(firsts.values())

    # A video may be spelled as another path, or as its id. Its full spelling is tried first.
    spellings: list[Callable[[str, str], tuple[str, str]]] = [query_key, _path_key, _stem_key]
    for key in spellings:
        waiting: dict[tuple[str, str], list[_Line]] = defaultdict(list)
        for line in reversed(lines):
            waiting[key(line.video, line.text)].append(line)
        queues = [waiting[key(e.video, e.text)] for e in labels.examples]
        answers = [queue.pop().moments if queue else None for queue in queues]
        if None not in answers:
            if spare := len(lines) - len(answers):
                warn(
                    f"{path}: {spare} of its {len(lines)} predictions have no label to score them."
                )
            return [moments or [] for moments in answers]
    example = labels.examples[answers.index(None)]
    raise VidwhenError(
        f"{path}: has no prediction for {answers.count(None)} of {len(answers)} labels, first for "
        f"{example.place} of {labels.path} ({example.video}, {quote(example.text)}). "
        "Predict with the same labels."
    )


def _path_key(video: str, text: str) -> tuple[str, str]:
    return plain_sentence(video), plain_sentence(text)


def _stem_key(video: str, text: str) -> tuple[str, str]:
    return _path_key(PureWindowsPath(video).stem, text)


def _parse_line(record: Any) -> _Line:
    fields = _fields(record)
    if "pred_relevant_windows" in fields:  # Moment-DETR
        fields = {
            "video": fields.get("vid"),
            "text": fields.get("query"),
            "moments": fields["pred_relevant_windows"],
        }
    video, text, moments = (fields.get(name) for name in ("video", "text", "moments"))
    if not (isinstance(video, str | int) and isinstance(text, str) and isinstance(moments, list)):
        raise ValueError("it needs a `video`, a `text` and a list of `moments`")
    return _Line(str(video), text, list(map(_parse_moment, moments)))


def _parse_moment(moment: Any) -> Answer:
    is_list = isinstance(moment, list)
    if is_list or isinstance(moment, dict):
        try:  # as programs write it, which can be checked at a fraction of the cost
            start, end, score = moment if is_list else _PLAIN_FIELDS(moment)
            is_plain = type(start) is type(end) is type(score) is float
            if is_plain and start <= end and math.isfinite(start + end + score):
                return Answer(start, end, score)
        except (KeyError, ValueError):
            pass
    fields = (
        dict(zip(("start", "end", "score"), moment, strict=False)) if is_list else _fields(moment)
    )
    start, end = (_number(fields.get(name), name) for name in ("start", "end"))
    if end < start:
        raise ValueError(f"a moment starts at {start:g} s and ends at {end:g} s")
    given = fields.get("score")  # a moment that is listed without one is meant as a match
    return Answer(start, end, MATCH_SCORE if given is None else _number(given, "score"))


def _fields(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise ValueError("a JSON object was expected")
    return {name.strip().lower(): value for name, value in record.items()}


def _number(value: Any, name: str) -> float:
    if isinstance(value, str):
        return float(value) if name == "score" else parse_time(value)
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError(f"a moment's `{name}` is missing or is not a number")
    return float(value)
