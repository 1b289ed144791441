"""Things together: several that do the same at once, and one that is followed twice."""

from collections.abc import Iterator, Sequence

import numpy as np

from vidwhen.core.blocks import TICKS_PER_SECOND
from vidwhen.core.boxes import Boxes, centres, share_inside, sizes
from vidwhen.core.numeric import Floats
from vidwhen.things.motion import SURE, Stint, plainness, runs_of
from vidwhen.tracking.riders import overlap

_BESIDE = 1.2  # between centres, in the larger one's size
_SAME_THING = 0.8  # of the smaller box, inside the other
_LEAST_SECONDS = 1.0  # a thing that is followed twice for a moment is not two


def in_company(stints: Sequence[Stint], count: int, together: bool) -> Iterator[Stint]:
    """Spans in which at least `count` of them hold. Each has the track of the surest."""
    stints = sorted((s for s in stints if s.logit > -SURE), key=lambda stint: -stint.logit)
    if not stints:
        return
    starts, ends, logits = np.array([(s.start, s.end, s.logit) for s in stints]).T
    times = np.arange(starts.min(), ends.max(), step := 1 / TICKS_PER_SECOND) + step / 2
    boxes = np.stack([stint.track.boxes_at(times) for stint in stints if stint.track], axis=1)
    curve, leaders = np.full(len(times), -np.inf), np.zeros(len(times), int)
    for tick, time in enumerate(times):
        if len(active := np.flatnonzero((starts <= time) & (time < ends))) >= count:
            curve[tick], leader = _weakest(boxes[tick, active], logits[active], count, together)
            leaders[tick] = active[leader]
    for ticks in runs_of(curve >= min(0, curve.max() - 1), step) if curve.max() > -SURE else ():
        held = curve[ticks][np.isfinite(curve[ticks])]
        logit = min(float(np.median(held)), plainness(len(held) * step / _LEAST_SECONDS))
        start, end = times[ticks.start] - step / 2, times[ticks.stop - 1] + step / 2
        leader = stints[leaders[ticks][curve[ticks].argmax()]].track
        yield Stint(leader, float(start), float(min(end, ends.max())), logit)


def is_same_thing(stint: Stint, kept: Stint) -> bool:
    """Whether one box mostly lies in the other all the while, as when a leg is followed too."""
    if not (stint.track and kept.track):
        return False
    shorter, longer = sorted((stint, kept), key=lambda each: each.end - each.start)
    assert shorter.track and longer.track
    return overlap(shorter.track, longer.track, shorter.start, shorter.end) > _SAME_THING


def _weakest(boxes: Boxes, logits: Floats, count: int, together: bool) -> tuple[float, int]:
    """The logit of the least sure member of the best company, and its leader. `logits` fall."""
    inside = share_inside(boxes, boxes)
    apart = ~np.triu(np.maximum(inside, inside.T) > _SAME_THING, 1).any(axis=0)
    members = np.tile(apart, (len(boxes), 1))
    if together:
        places, size = centres(boxes), sizes(boxes).max(axis=1)
        gaps = np.linalg.norm(places[:, None] - places, axis=-1)
        members &= gaps <= _BESIDE * np.maximum(size[:, None], size)
    weakest = np.sort(np.where(members, logits, -np.inf), axis=1)[:, -count]
    return float(weakest.max()), int(weakest.argmax())
