"""Which blocks of continuous footage deserve a close look, and that look."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from vidwhen.core.blocks import BLOCK_SECONDS, block_numbers
from vidwhen.core.errors import VidwhenError, is_disk_full, warn
from vidwhen.core.spans import Span
from vidwhen.core.video import QUIET_SECONDS, VideoFeatures
from vidwhen.features.close_look import CloseLook
from vidwhen.localize.base import CloseLocalizer
from vidwhen.search.footage import Stretch

_WHOLE_SECONDS = 60
_MARGIN_SECONDS = 2.0
HOPELESS = 0.05
_LIKE_THE_BACKDROP, _SAME_PICTURE = 0.9, 0.995


@dataclass(frozen=True)
class Inspection:
    """What is looked at depends on the index and the sentence, and never on what is cached."""

    look: CloseLook
    localizer: CloseLocalizer

    def blocks(self, stretch: Stretch, best_score: Callable[[], float], least: float) -> set[int]:
        """All of a short take, once for all its sentences. In a long one, where anything happens.

        If the index shows that what happens is something else, only where it is small. Nothing is
        looked at if the index's best score is under `least`.
        """
        takes = [] if stretch.recording.missing else self.localizer.takes(stretch.features)
        if takes and least and best_score() < least:
            return set()
        if len(every := _blocks_of(takes)) * BLOCK_SECONDS <= _WHOLE_SECONDS:
            return every
        hopeless = best_score() < HOPELESS
        spans = [
            (start - _MARGIN_SECONDS, end + _MARGIN_SECONDS)
            for take in takes
            for start, end in _events(stretch.features.between(*take), only_small=hopeless)
        ]
        return every & _blocks_of(spans)

    def looked_at(self, stretch: Stretch, numbers: set[int]) -> Stretch:
        """Without its file, a stretch stays as the index has it."""
        fetch = partial(self.look.blocks, stretch.recording, numbers, stretch.region)
        try:
            return stretch.with_blocks(numbers, fetch)
        except VidwhenError as error:
            if is_disk_full(error.__cause__ or error):
                raise
            warn(f"{error} Its moments come from the index alone, with rough ends.")
            return stretch


def _blocks_of(spans: Sequence[Span]) -> set[int]:
    return {number for span in spans for number in block_numbers(*span)}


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
