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
    # similarity[gap - 1, i] is that of segments i and i + gap.
    similarity = np.full((2 * _CONTEXT_SEGMENTS - 1, len(vectors)), -np.inf)
    for gap in range(1, min(2 * _CONTEXT_SEGMENTS, len(vectors))):
        similarity[gap - 1, :-gap] = np.einsum("id,id->i", vectors[:-gap], vectors[gap:])
    # The best match across an edge: a cut back to an earlier shot does not end the scene.
    steps = np.arange(_CONTEXT_SEGMENTS)[:, None]
    before, after = np.maximum(inner - 1 - steps, 0), np.minimum(inner + steps, len(vectors) - 1)
    near = (edges[inner] - edges[before + 1] < _CONTEXT_SECONDS)[:, None]
    near = near & (edges[after] - edges[inner] < _CONTEXT_SECONDS)
    across = similarity[after - before[:, None] - 1, before[:, None]]
    nearest = across.max(axis=(0, 1), where=near, initial=-np.inf)
    novelties = np.log(np.maximum(1 - np.array([similarity[0, :-1], nearest]), _LEAST_NOVELTY))
    novelty, in_context = novelties
    return {
        "constant": np.ones(len(inner)),
        "cut": video.cuts[1:].astype(np.float64),
        "novelty": novelty,
        "novelty_in_context": in_context,
    }
