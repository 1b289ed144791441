"""Applying corrections to the visits that they are about, and to those that look the same."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidwhen.core.errors import warn
from vidwhen.core.numeric import Floats
from vidwhen.core.spans import iou
from vidwhen.core.timeparse import format_time
from vidwhen.counting.footage import Footage
from vidwhen.tracking.naming import appearance
from vidwhen.visits.corrections import Correction
from vidwhen.visits.grouping import Visit
from vidwhen.visits.names import Example, Named, as_taught, group_of


def corrected(
    footage: Footage, visits: Sequence[Named], corrections: Sequence[Correction]
) -> list[Named]:
    """Each goes to the visit that it overlaps best. Those of other footage are passed over."""
    visits, in_run = list(visits), defaultdict[int, list[int]](list)
    for place, named in enumerate(visits):
        in_run[named.visit.run].append(place)
    spans = np.array([named.visit.span for named in visits]).reshape(-1, 2)
    for correction in corrections:
        if not (found := locate(footage, correction)):
            continue
        places, offset = in_run[found[0]], found[1]
        fits = iou((offset + correction.start, offset + correction.end), spans[places])
        if not fits.any():
            warn(
                f"{correction.place or correction.video}: there is no event at "
                f"{format_time(correction.start)}, so that correction does nothing."
            )
            continue
        named = visits[place := places[int(fits.argmax())]]
        if (what := correction.what) is None:
            visits[place] = replace(named, corrected=True, struck=True)
        else:
            second = named.runner_up if what == named.what else named.what
            visits[place] = Named(named.visit, what, 1, second, group_of(what) or named.group, True)
    return visits


def locate(footage: Footage, correction: Correction) -> tuple[int, float] | None:
    """The run that holds it, and when its video begins on that run's clock."""
    for run, part in footage.by_path.get(correction.video, ()):
        if part.tracks.start < correction.end and correction.start < part.tracks.end:
            return run, part.offset
    return None


def examples_of(visits: Sequence[Named]) -> list[Example]:
    return [Example(v.what, _look(v.visit)) for v in visits if v.corrected and not v.struck]


def taught(visits: Sequence[Named], examples: Sequence[Example]) -> list[Named]:
    if not examples:
        return list(visits)
    return [v if v.corrected else as_taught(v, _look(v.visit), examples) for v in visits]


def _look(visit: Visit) -> Floats:
    look = sum(bout.weight * appearance(bout.stay.track) for bout in visit.bouts)
    return np.asarray(look / max(float(np.linalg.norm(look)), 1e-6), np.float64)
