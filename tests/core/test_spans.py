import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.core.spans import iou
from vidwhen.core.video import VideoFeatures

spans = st.tuples(st.floats(0, 100), st.floats(0.1, 50)).map(lambda p: np.array([p[0], sum(p)]))


def test_known_overlaps():
    assert iou([(0, 4), (0, 2), (3, 3)], (2, 6)).tolist() == [1 / 3, 0, 0]


@given(spans, spans, st.floats(0, 1000), st.floats(0.1, 10))
def test_overlap_is_symmetric_and_ignores_shift_and_scale(a, b, shift, scale):
    assert 0 <= iou(a, b) == iou(b, a) <= 1
    assert iou(a * scale + shift, b * scale + shift) == pytest.approx(iou(a, b), abs=1e-9)


@given(st.lists(st.floats(0.1, 9), min_size=1, max_size=9), st.floats(0, 0.9), st.floats(0.01, 1))
def test_a_stretch_of_features_covers_exactly_that_stretch(lengths, where, share):
    edges = np.cumsum([0, *lengths])
    video = VideoFeatures(edges, edges[:-1], np.eye(len(lengths)), np.zeros(len(lengths)))
    start = where * edges[-1]
    end = min(start + share * (edges[-1] - start), edges[-1])
    part = video.between(start, end)
    assert part.edges[[0, -1]].tolist() == [start, end]
    assert (np.diff(part.edges) > 0).all()
    runs = np.searchsorted(edges, part.edges[:-1], side="right") - 1
    assert part.vectors.argmax(axis=1).tolist() == runs.tolist()
