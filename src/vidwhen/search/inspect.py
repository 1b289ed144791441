"""The inspect stage: which blocks of continuous footage deserve a close look, and that look."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from vidwhen.core.blocks import BLOCK_SECONDS, block_numbers
from vidwhen.core.errors import VidwhenError, is_disk_full, warn
from vidwhen.core.spans import MATCH_SCORE, Span
from vidwhen.core.video import QUIET_SECONDS, VideoFeatures
from vidwhen.features.close_look import CloseLook
from vidwhen.localize.base import CloseLocalizer
from vidwhen.search.hit import Hit, Stretch

CANDIDATES = 6
"""So many of a stretch's hits decide where to look, however many are asked for."""

_WHOLE_SECONDS = 60
_MARGIN_SECONDS = 2.0
_SHORT_SECONDS = 16  # of a longer hit, only the ends are looked at
_HOPELESS = 0.05
_LIKE_THE_BACKDROP, _SAME_PICTURE = 0.9, 0.995
_BUDGETS = {"fast": 2, "balanced": 3, "best": 12}  # blocks, for a ranking


@dataclass(frozen=True)
class Inspection:
    """What is looked at depends on the index and the sentence, and never on what is cached."""

    look: CloseLook
    localizer: CloseLocalizer
    is_listing: bool

    def hits(
        self, stretches: Sequence[Stretch], hits_in: Callable[[Stretch], list[Hit]]
    ) -> list[list[Hit]]:
        """For each stretch. A lone short one is looked at whole, once for all its sentences."""
        takes = [[] if s.recording.missing else self.localizer.takes(s.features) for s in stretches]
        if len(stretches) == 1 and len(_blocks_of(takes[0])) * BLOCK_SECONDS <= _WHOLE_SECONDS:
            return [hits_in(self._looked_at(stretches[0], _blocks_of(takes[0])))]
        found = list(zip(stretches, takes, map(hits_in, stretches), strict=True))
        wanted = (
            itertools.starmap(_blocks_for_listing, found)
            if self.is_listing
            else _blocks_for_ranking(found, _BUDGETS[self.look.quality])
        )
        return [
            hits_in(self._looked_at(stretch, numbers)) if numbers else hits
            for (stretch, _, hits), numbers in zip(found, wanted, strict=True)
        ]

    def _looked_at(self, stretch: Stretch, numbers: set[int]) -> Stretch:
        """Without its file, a stretch stays as the index has it."""
        fetch = partial(self.look.blocks, stretch.recording, numbers, stretch.region)
        try:
            return stretch.with_blocks(numbers, fetch) if numbers else stretch
        except VidwhenError as error:
            if is_disk_full(error.__cause__ or error):
                raise
            warn(f"{error} Its moments come from the index alone, with rough ends.")
            return stretch


def _blocks_for_ranking(
    found: Sequence[tuple[Stretch, list[Span], list[Hit]]], budget: int
) -> list[set[int]]:
    """For each stretch: the blocks round the best hits of them all, up to `budget`.

    If nothing matches, some more go to what was too small for the index to make out.
    """
    hits = sorted(
        ((hit, place) for place, (*_, own) in enumerate(found) for hit in own[:CANDIDATES]),
        key=lambda pair: -pair[0].score,
    )
    wanted: list[tuple[int, int]] = []
    for hit, place in hits:
        for start, end in found[place][1]:
            if start - 1e-3 <= hit.start and hit.end <= end + 1e-3:
                wanted += [(place, n) for n in _round(hit.span) if n in block_numbers(start, end)]
    chosen = list(dict.fromkeys(wanted))[:budget]
    if hits and hits[0][0].score < MATCH_SCORE:
        small = (
            (place, int(sum(span) / 2 // BLOCK_SECONDS))
            for place, (stretch, takes, _) in enumerate(found)
            for take in takes
            for span in _events(stretch.features.between(*take), only_small=True)
        )
        chosen += itertools.islice(dict.fromkeys(small), budget)
    return [{number for own, number in chosen if own == place} for place in range(len(found))]


def _blocks_for_listing(stretch: Stretch, takes: list[Span], hits: list[Hit]) -> set[int]:
    """Wherever anything happens. If the index shows that it is something else, what is small."""
    hopeless = not hits or hits[0].score < _HOPELESS
    spans = [
        (start - _MARGIN_SECONDS, end + _MARGIN_SECONDS)
        for take in takes
        for start, end in _events(stretch.features.between(*take), only_small=hopeless)
    ]
    return _blocks_of(takes) & _blocks_of(spans)


def _blocks_of(spans: Sequence[Span]) -> set[int]:
    return {number for span in spans for number in block_numbers(*span)}


def _round(span: Span) -> list[int]:
    start, end = span
    parts = [span] if end - start <= _SHORT_SECONDS else [(start, start), (end, end)]
    return [n for a, b in parts for n in block_numbers(a - _MARGIN_SECONDS, b + _MARGIN_SECONDS)]


def _events(take: VideoFeatures, only_small: bool) -> Iterator[Span]:
    """The segments in which something moves, and the instants at which the picture changes."""
    seconds = np.diff(take.edges)
    quiet, edges = seconds >= QUIET_SECONDS, take.edges.tolist()
    moving = ~quiet
    if only_small:
        if not quiet.any():
            return
        # A small thing leaves the picture much as it is in the nearest quiet segment.
        places = np.flatnonzero(quiet)
        after = np.searchsorted(places, np.arange(len(quiet))).clip(max=len(places) - 1)
        nearest = take.vectors[places[[np.maximum(after - 1, 0), after]]]
        moving &= (nearest * take.vectors).sum(axis=-1).max(axis=0) >= _LIKE_THE_BACKDROP
    yield from ((edges[n], edges[n + 1]) for n in np.flatnonzero(moving))
    if not only_small:
        changed = (take.vectors[1:] * take.vectors[:-1]).sum(axis=1) < _SAME_PICTURE
        yield from ((edges[n + 1], edges[n + 1]) for n in np.flatnonzero(changed))
