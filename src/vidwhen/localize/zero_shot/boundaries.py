"""How likely it is that one thing ends and another begins at each edge between segments."""

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.video import VideoFeatures

_CONTEXT_SECONDS = 6.0
_CONTEXT_SEGMENTS = 8
_LEAST_NOVELTY = 0.01


def boundary_features(video: VideoFeatures) -> dict[str, Floats]:
    """A value for each edge inside the video. None depends on the sentence."""
    vectors, edges = video.vectors, video.edges
    inner = np.arange(1, len(vectors))
    similarity = [
        np.einsum("id,id->i", vectors[:-gap], vectors[gap:])
        for gap in range(1, 2 * _CONTEXT_SEGMENTS)
    ]
    # The best match across an edge: a cut back to an earlier shot does not end the scene.
    nearest = similarity[0].astype(np.float64)
    for back in range(1, _CONTEXT_SEGMENTS + 1):
        for ahead in range(_CONTEXT_SEGMENTS):
            at = inner[(inner >= back) & (inner + ahead < len(vectors))]
            reach = np.maximum(edges[at] - edges[at - back + 1], edges[at + ahead] - edges[at])
            at = at[reach < _CONTEXT_SECONDS]
            nearest[at - 1] = np.maximum(nearest[at - 1], similarity[back + ahead - 1][at - back])
    novelties = np.log(np.maximum(1 - np.array([similarity[0], nearest]), _LEAST_NOVELTY))
    novelty, in_context = novelties
    return {
        "constant": np.ones(len(inner)),
        "cut": video.cuts[1:].astype(np.float64),
        "novelty": novelty,
        "novelty_in_context": in_context,
    }
