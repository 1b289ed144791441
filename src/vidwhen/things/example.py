"""Search by example on a fixed camera, where the example means the thing and not the empty road."""

import numpy as np

from vidwhen.core.boxes import areas
from vidwhen.core.spans import Span
from vidwhen.core.track import Track, Tracks
from vidwhen.encoders.base import Embedding
from vidwhen.things.motion import Stint
from vidwhen.tracking.naming import appearance

_ALIKE, _SPREAD = 0.85, 0.02


def main_thing(tracks: Tracks, span: Span) -> Embedding | None:
    """Of what moves in the span, the look of the one that is most of it. None if nothing does."""

    def prominence(track: Track) -> float:
        start, end = max(track.start, span[0]), min(track.end, span[1])
        fit = (end - start) / (max(track.end, span[1]) - min(track.start, span[0]))
        return fit**2 * float(np.sqrt(areas(track.boxes_at(np.linspace(start, end, 5))).mean()))

    moving = [t for t in tracks.tracks if t.moves and t.start < span[1] and span[0] < t.end]
    return appearance(max(moving, key=prominence)) if moving else None


def look_alikes(thing: Embedding, tracks: Tracks) -> list[Stint]:
    """Each track whole, best first."""
    stints = (
        Stint(track, track.start, track.end, (float(appearance(track) @ thing) - _ALIKE) / _SPREAD)
        for track in tracks.tracks
    )
    return sorted(stints, key=lambda stint: -stint.logit)
