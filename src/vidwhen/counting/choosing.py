"""Which things each of a user's texts counts, and the user's corrections to that."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vidwhen.core.boxes import Box, as_boxes, box_iou
from vidwhen.core.errors import warn
from vidwhen.core.numeric import Floats
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.core.timeparse import format_time
from vidwhen.core.track import Track
from vidwhen.counting.footage import Footage, Stay
from vidwhen.tracking.kinds import is_a

_LEAST_IOU, _SLACK_SECONDS = 0.3, 0.5


@dataclass(frozen=True)
class Correction:
    """It names a thing by where it is seen, which outlasts a change of tracker."""

    id: str
    time: float
    box: Box
    name: str | None
    """None strikes it out."""

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "Correction":
        return cls(fields["id"], fields["time"], Box(*fields["box"]), fields["name"])


@dataclass(frozen=True)
class Choice:
    """The things of one text, by their places in `Footage.things`."""

    text: str
    counted: list[int]
    struck: list[int]
    names: dict[int, str | None]
    """What corrections call them."""


def pooled(things: Sequence[Sequence[Stay]], scores: Floats) -> Floats:
    """From a row for each stay to a row for each thing. A longer stay gave better crops."""
    if not things:
        return scores
    lengths = np.sqrt([stay.track.end - stay.track.start + 1e-3 for t in things for stay in t])
    firsts = np.cumsum([0, *map(len, things)])[:-1]
    sums = np.add.reduceat(scores * lengths[:, None], firsts)
    return np.asarray(sums / np.add.reduceat(lengths, firsts)[:, None])


def choose(
    footage: Footage, texts: Sequence[str], scores: Floats, corrections: Sequence[Correction]
) -> list[Choice]:
    """`scores` is [things, texts]."""
    names, choices = _corrected(footage, corrections), []
    for text, column in zip(texts, scores.T, strict=True):
        found = set(np.flatnonzero(column >= MATCH_SCORE).tolist())
        named = {place for place, name in names.items() if name and is_a(name, text)}
        counted = (found - names.keys()) | named
        choices.append(Choice(text, sorted(counted), sorted(found - counted), names))
    return choices


def _corrected(footage: Footage, corrections: Sequence[Correction]) -> dict[int, str | None]:
    if not corrections:
        return {}
    pieces = defaultdict[str, list[tuple[int, Track]]](list)
    for place, thing in enumerate(footage.things):
        for holder, track in (piece for stay in thing for piece in stay.pieces):
            pieces[holder.recording.digest].append((place, track))
    names = {}
    for correction in corrections:
        time = correction.time
        parts = (part for part in footage.parts if part.recording.digest == correction.id)
        if not (part := next((p for p in parts if p.tracks.start <= time <= p.tracks.end), None)):
            continue
        there = [
            (float(box_iou(as_boxes(correction.box), as_boxes(track.box_at(time)))[0, 0]), place)
            for place, track in pieces[correction.id]
            if track.start - _SLACK_SECONDS <= time <= track.end + _SLACK_SECONDS
        ]
        if (best := max(there, default=(0, 0)))[0] >= _LEAST_IOU:
            names[best[1]] = correction.name
        else:
            warn(
                f"{part.recording.path}: the thing that was corrected at {format_time(time)} is no "
                "longer tracked there, so that correction does nothing."
            )
    return names
