import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.core.spans import iou
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.candidates import Candidates
from vidwhen.localize.training_free import TrainingFreeLocalizer


def units(random, count):
    vectors = random.normal(size=(count, 32)).astype("f4")
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@given(st.integers(0, 999), st.integers(1, 40))
def test_moments_are_ranked_distinct_and_inside_the_video(seed, runs):
    random = np.random.default_rng(seed)
    edges = np.cumsum([0, *random.uniform(0.05, 20, runs)])
    video = VideoFeatures(edges, edges[:-1], units(random, runs), random.random(runs))
    found = TrainingFreeLocalizer(video, units(random, 30)).locate(units(random, 1)[0], 5)
    assert all(0 <= f.start < f.end <= edges[-1] and 0 <= f.score <= 1 for f in found)
    for a, b in itertools.combinations(found, 2):
        assert a.score >= b.score
        assert iou((a.start, a.end), (b.start, b.end)) == 0


@given(st.integers(0, 999))
def test_the_start_of_a_video_is_not_favoured_over_its_end(seed):
    random = np.random.default_rng(seed)
    seconds, chances, curve = random.uniform(1, 6, 9), random.random(8), random.normal(0, 0.03, 9)

    def cues(step):
        candidates = Candidates(np.cumsum([0, *seconds[::step]]), chances[::step])
        spans = candidates.spans if step == 1 else seconds.sum() - candidates.spans[:, ::-1]
        return candidates.cues(curve[::step])[np.lexsort(spans.round(6).T)]

    assert cues(1) == pytest.approx(cues(-1), abs=1e-4)


def test_candidates_grow_in_line_with_the_video():
    def count(runs):
        chances = np.random.default_rng(0).random(runs - 1)
        return len(Candidates(np.arange(runs + 1) * 3.0, chances).spans)

    assert count(10_000) < 11 * count(1_000)
