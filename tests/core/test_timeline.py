import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.core.spans import iou
from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.trained.decode import Decoding
from vidwhen.localize.trained.uniform_grid import UniformGrid

timelines = st.builds(
    lambda start, length, clips: Timeline.even(start, start + length, clips),
    st.floats(0, 1e4),
    st.floats(0.5, 500),
    st.integers(1, 12),
)


def pairs(timeline):
    return np.array(list(itertools.combinations(range(len(timeline) + 1), 2)))


def rows_over(start, end, count):
    edges = np.linspace(start, end, count + 1)
    return VideoFeatures(edges, edges[:-1], np.eye(count, dtype="f4"), np.zeros(count))


@given(timelines)
def test_clips_to_seconds_and_back(timeline):
    for first, stop in pairs(timeline):
        assert timeline.clips_of(timeline.to_seconds([first, stop])) == (first, stop - 1)


@given(timelines, st.floats(0, 0.99), st.floats(0.01, 1))
def test_the_label_is_the_best_stretch_of_clips(timeline, where, share):
    span = timeline.to_seconds(np.array([where, where + share * (1 - where)]) * len(timeline))
    first, last = timeline.clips_of(span)
    best = iou(timeline.to_seconds(pairs(timeline)), span).max()
    assert iou(timeline.to_seconds([first, last + 1]), span) == pytest.approx(best)


@given(timelines, st.integers(1, 50))
def test_pooling_uses_every_row_equally(timeline, rows):
    pooled = timeline.pool(rows_over(*timeline.edges[[0, -1]], rows))
    assert pooled.sum(axis=1) == pytest.approx(np.ones(len(timeline)), abs=1e-5)
    assert pooled.mean(axis=0) == pytest.approx(np.full(rows, 1 / rows), abs=1e-5)


@given(st.floats(0.1, 3000), st.floats(4, 200), st.floats(0, 1))
def test_some_window_holds_any_moment_of_half_its_length(duration, length, where):
    windows = UniformGrid(16, 8, 1, length).windows(rows_over(0, duration, 3))
    start = where * duration
    end = min(start + length / 2, duration)
    assert any(w.edges[0] <= start + 1e-6 and end <= w.edges[-1] + 1e-6 for w in windows)


@given(timelines, st.integers(0, 999), st.sampled_from(["likeliest", "consensus", "overlap"]))
def test_decoding_is_ranked_and_distinct(timeline, seed, rule):
    spans = pairs(timeline)
    scores = np.log(np.random.default_rng(seed).dirichlet(np.ones(len(spans))))
    seconds, chances = Decoding(rule).rank(timeline, spans, scores, 5)
    assert (np.diff(chances) <= 0).all() and 0 <= chances[-1] <= chances[0] <= 1 + 1e-9
    assert (np.triu(iou(seconds[:, None], seconds), 1) <= 0.5).all()
    if rule == "likeliest":
        assert seconds[0].tolist() == timeline.to_seconds(spans[scores.argmax()]).tolist()
        assert np.array_equal(Decoding().rank(timeline, spans, scores - 7, 5)[0], seconds)
