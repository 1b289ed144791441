"""The localizer for continuous footage, on made curves and motion."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fitting.made_takes import during, take_of
from vidwhen.core.spans import iou
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.zero_shot.events import Event, event_types
from vidwhen.localize.zero_shot.params import DEFAULT
from vidwhen.localize.zero_shot.proposals import Proposals
from vidwhen.localize.zero_shot.spans import nms_with_voting, span_logits
from vidwhen.localize.zero_shot.take_spans import Curves, TakeSpans
from vidwhen.localize.zero_shot.takes import find_takes
from vidwhen.media.motion import SIDE, measure_motion


def ranked(take, type_of_event, fit, someone=None, count=1):
    event = event_types(DEFAULT.events)[type_of_event]
    spans = TakeSpans(take, event, Curves(fit, someone, None))
    logits = span_logits(features := spans.features(), DEFAULT.span, event.traits)
    order = nms_with_voting(spans.spans, logits, features["clarity"])
    return [tuple(spans.spans[number]) for number in itertools.islice(order, count)]


@pytest.mark.parametrize("length", [1.5, 5, 40, 600])
def test_a_span_is_as_long_as_its_event(length):
    shown = during(900, (100, 100 + length))
    (best,) = ranked(take_of(0.02 * shown), "thing", 0.08 * shown)
    assert iou(best, (100, 100 + length)) > 0.8


@given(st.integers(1, 9), st.integers(2, 9), st.sampled_from([0.05, 0.1, 0.15]))
def test_a_thing_that_plainly_comes_and_goes_has_exact_ends(start, length, height):
    shown = during(20, (start, start + length))
    assert ranked(take_of(0 * shown), "thing", height * shown) == [(start, start + length)]


def test_quiet_separates_occurrences():
    events = [(10, 14), (17, 21), (60, 63)]
    shown = during(90, *events)
    found = sorted(ranked(take_of(0.02 * shown), "movement", 0.08 * shown, count=3))
    assert iou(np.array(found), np.array(events)).min() > 0.7


def test_entering_is_told_from_leaving_and_sitting_from_standing():
    first, second = (10, 12), (30, 32)
    there, moving = during(50, (11, 31)), during(50, first, second)
    take = take_of(0.03 * moving, 0.04 * (during(50, first) - during(50, second)))
    for event, expected, someone in (
        ("arrival", first, there),
        ("departure", second, there),
        ("sitting down", first, there * 0 + 1),
        ("standing up", second, there * 0 + 1),
    ):
        assert iou(ranked(take, event, 0.02 * someone, someone)[0], expected) >= 0.5, event


@given(st.integers(3, 48), st.sampled_from(["thing", "movement", "arrival"]))
def test_an_event_is_placed_alike_wherever_it_lies(start, event):
    def best(start):
        shown = during(60, (start, start + 4))
        return np.subtract(ranked(take_of(0.02 * shown), event, 0.06 * shown)[0], start)

    assert best(start + 3) == pytest.approx(best(30), abs=0.5)


@given(st.integers(0, 999))
def test_spans_never_overlap_and_stay_inside(seed):
    random = np.random.default_rng(seed)
    take, fit = take_of(random.random(80) ** 8), random.normal(0, 0.02, 80)
    spans = sorted(ranked(take, "taking", fit, random.random(80), count=99))
    assert spans[0][0] >= 0 and spans[-1][1] <= 20
    assert all(a[0] < a[1] <= b[0] for a, b in itertools.pairwise(spans))


@given(st.integers(0, 999))
def test_a_take_has_the_features_of_shots_with_the_same_clips(seed):
    """Those that do not look past a span's ends, where only a take's steps are blurred."""
    fit = np.random.default_rng(seed).normal(0, 0.02, 40)
    spans = TakeSpans(take := take_of(0 * fit), Event("action"), Curves(fit, None, None))
    shots = Proposals(take.edges, np.zeros(39), np.zeros(39))
    keys = (one.first * 99 + one.stop for one in (spans, shots))
    _, ours, theirs = np.intersect1d(*keys, return_indices=True)
    assert len(ours) > 50 and shots.features(fit).keys() < spans.features().keys()
    for name in ("shortness", "longness", "mean_height", "soft_peak"):
        assert spans.features()[name][ours] == pytest.approx(shots.features(fit)[name][theirs])


@pytest.mark.parametrize("way", [1, -1])
def test_a_faint_moment_at_either_end_of_a_take_reaches_that_end(way):
    fit = 0.04 + 0.01 * np.exp(-(((np.arange(120) / 4 - 4.5) / 4) ** 2))
    ((start, end),) = ranked(take_of(0 * fit), "action", fit[::way])
    assert (start if way == 1 else 30 - end) == 0 and 6 <= end - start <= 12


@pytest.mark.parametrize("event", ["taking", "opening"])
def test_a_change_does_not_last_for_a_whole_visit(event):
    there = during(30, (4, 24))
    ((start, end),) = ranked(take_of(0.02 * there), event, 0.02 + 0.02 * there, there)
    assert end - start < 15 and 3 <= start < 24


def test_only_long_shots_among_cuts_are_takes():
    edges = np.array([0, 5, 40, 80, 90.0])
    video = VideoFeatures(edges, edges[:-1], np.eye(4, dtype="f4"), np.array([0, 1, 0.2, 1]))
    assert find_takes(video, np.array([0.9, 0, 0.9])) == [(5, 80)]
    assert find_takes(video.between(0, 5), np.empty(0)) == [(0, 5)]


def test_a_shake_or_a_change_of_exposure_is_no_movement():
    scene = np.kron(np.random.default_rng(0).random((20, 20), "f4"), np.ones((4, 4), "f4"))
    still, shaken = scene[8 : 8 + SIDE, 8 : 8 + SIDE], scene[10 : 10 + SIDE, 6 : 6 + SIDE]
    high, low = still.copy(), still.copy()
    high[10:26, 20:36] = low[14:30, 20:36] = 1 - scene[:16, :16]
    moved = measure_motion(np.stack([still, shaken, shaken * 0.8])).moved[:, 4:-4, 4:-4]
    assert moved.mean() < 0.002
    sinking = measure_motion(np.stack([high, low, high])).descent
    assert sinking[0] > 0.02 > -0.02 > sinking[1]


def test_the_whole_take_is_no_answer_where_its_subject_comes_and_goes():
    there, cars = during(30, (8, 15)), [(4, 8), (14, 19), (25, 28)]
    (best,) = ranked(take_of(0.02 * there), "thing", 0.06 + 0.01 * there, there)
    assert iou(best, (8, 15)) > 0.7
    passing = during(30, *cars)
    found = sorted(ranked(take_of(0.1 * passing), "thing", 0.01 + 0.045 * passing, count=3))
    assert iou(np.array(found), np.array(cars)).min() > 0.7
