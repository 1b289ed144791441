import hashlib
import itertools
import json
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.core.spans import iou
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import EncoderInfo
from vidwhen.localize.zero_shot.boundaries import boundary_features
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.params import DEFAULT, RELEASE_0_1, ScorerParams
from vidwhen.localize.zero_shot.proposals import Proposals
from vidwhen.localize.zero_shot.query_bank import bank_sentences
from vidwhen.localize.zero_shot.spans import nms_with_voting, span_logits


def units(random, count):
    vectors = random.normal(size=(count, 32)).astype("f4")
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class RandomEncoder:
    """The localizer takes any encoder, not only SigLIP."""

    info = EncoderInfo("random", "random", "float32", side=8, width=32)

    def embed_text(self, sentence):
        return units(np.random.default_rng(zlib.crc32(sentence.encode())), 1)[0]


def table(proposals, curve):
    return np.column_stack(list(proposals.features(curve).values()))


def test_the_released_scorer_and_its_query_bank_never_change():
    stored = json.dumps([RELEASE_0_1.to_json(), bank_sentences(RELEASE_0_1.query_bank)])
    assert hashlib.sha256(stored.encode()).hexdigest()[:12] == "83dc325a50d0"
    assert ScorerParams.from_json(json.loads(json.dumps(DEFAULT.to_json()))) == DEFAULT


@given(st.integers(0, 999), st.integers(1, 40))
def test_moments_are_ranked_distinct_and_inside_the_video(seed, runs):
    random = np.random.default_rng(seed)
    edges = np.cumsum([0, *random.uniform(0.05, 20, runs)])
    video = VideoFeatures(edges, edges[:-1], units(random, runs), random.random(runs))
    found = ZeroShotLocalizer(RandomEncoder()).prepare(video)(f"sentence {seed}", 5)
    assert all(0 <= f.start < f.end <= edges[-1] and 0 <= f.score <= 1 for f in found)
    for a, b in itertools.combinations(found, 2):
        assert a.score >= b.score
        assert iou((a.start, a.end), (b.start, b.end)) == 0


@given(st.integers(0, 999), st.integers(1, 30))
def test_an_edge_is_as_novel_as_the_best_match_across_it(seed, count):
    random = np.random.default_rng(seed)
    edges, vectors = np.cumsum([0, *random.uniform(0.2, 3, count)]), units(random, count)
    expected = []
    for at in range(1, count):
        before = [n for n in range(max(at - 8, 0), at) if edges[at] - edges[n + 1] < 6]
        after = [n for n in range(at, min(at + 8, count)) if edges[n] - edges[at] < 6]
        expected.append(np.log(1 - (vectors[before] @ vectors[after].T).max()))
    features = boundary_features(VideoFeatures(edges, edges[:-1], vectors, np.zeros(count)))
    assert features["novelty_in_context"] == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 999))
def test_the_start_of_a_video_is_not_favoured_over_its_end(seed):
    random = np.random.default_rng(seed)
    seconds, chances, curve = random.uniform(1, 6, 9), random.random(8), random.normal(0, 0.03, 9)
    cuts = random.random(8)

    def features(step):
        candidates = Proposals(np.cumsum([0, *seconds[::step]]), chances[::step], cuts[::step])
        spans = candidates.spans if step == 1 else seconds.sum() - candidates.spans[:, ::-1]
        return table(candidates, curve[::step])[np.lexsort(spans.round(6).T)]

    assert features(1) == pytest.approx(features(-1), abs=1e-4)


def answers_despite_rounding(edges, boundaries, cuts, curve):
    """Another processor's 8-bit rounding moves a similarity by a few thousandths."""
    candidates = Proposals(*map(np.array, (edges, boundaries, cuts)))
    answers = set()
    for noise in np.random.default_rng(0).uniform(-0.005, 0.005, (100, len(curve))):
        logits = span_logits(candidates.features(curve + noise), DEFAULT.span)
        answers.add(tuple(candidates.spans[next(nms_with_voting(candidates.spans, logits))]))
    return answers


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([0.03, 0.02, 0.12, 0.065, 0.055], (3, 5.5)),
        ([-0.01, 0.1, 0.055, 0.01, -0.02], (1.2, 3)),
        ([0, 0.12, 0.12, 0.12, 0], (1.2, 7.5)),
    ],
)
def test_a_moment_crosses_a_cut_only_into_shots_that_fit_as_well(curve, expected):
    edges, boundaries = [0, 1.2, 3, 5.5, 7.5, 10], [0.55, 0.05, 0.05, 0.13]
    assert answers_despite_rounding(edges, boundaries, [0.9] * 4, curve) == {expected}


def test_clean_boundaries_do_not_outweigh_a_far_better_match():
    edges = [0, 1.2, 1.9, 2.7, 3, 4, 5.5, 6.5, 7.5, 8.5, 9.7, 10]
    boundaries = [0.43, 0, 0, 0.07, 0.05, 0.07, 0, 0.1, 0, 0.1]
    cuts = [1, 0, 0, 0.9, 0, 0.9, 0, 0.9, 0, 0.9]
    curve = [0, -0.07, -0.04, -0.055, -0.035, 0.025, 0.045, 0.06, 0.075, 0.12, 0.09]
    for start, end in answers_despite_rounding(edges, boundaries, cuts, curve):
        assert 7.5 <= start <= 8.5 < 9.7 <= end


def test_movement_within_a_take_is_not_counted_as_cuts():
    random = np.random.default_rng(0)
    edges, still, curve = np.arange(21.0), np.zeros(19), random.normal(0, 0.02, 20)
    moving = Proposals(edges, still, random.uniform(0, 0.45, 19))
    assert np.array_equal(table(moving, curve), table(Proposals(edges, still, still), curve))


def test_candidates_grow_in_line_with_the_video():
    def count(runs):
        chances = np.random.default_rng(0).random(runs - 1)
        return len(Proposals(np.arange(runs + 1) * 3.0, chances, chances).spans)

    assert count(10_000) < 11 * count(1_000)
