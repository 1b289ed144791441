import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.things.made import track
from vidwhen.things.company import in_company, is_same_thing
from vidwhen.things.motion import Motion, Path, Stint, gaps_between
from vidwhen.tracking.riders import go_with

WATCHED = (0, 60)
CROSSES = track((10, 0, 0.5), (20, 1, 0.5))
WAITS = track((10, 0, 0.5), (15, 0.5, 0.5), (30, 0.5, 0.5), (35, 0, 0.5))
NEARS = track((10, 0.5, 0.3, 0.15), (16, 0.5, 0.75, 0.4))
PARKED = track((0, 0.5, 0.5), (60, 0.5, 0.5), moves=False)


def spans(thing, *motion, **more):
    stints = Path(thing, WATCHED).stints(Motion(*motion, **more))
    return [stint[1:3] for stint in stints if stint.logit > 0]


def near(*expected):
    return [pytest.approx(span, abs=0.8) for span in expected]


def test_a_span_is_when_the_thing_does_it():
    assert spans(WAITS) == near((10, 35))
    assert spans(WAITS, "moves") == near((10, 15), (30, 35))
    assert spans(WAITS, "moves", "right") == near((10, 15))
    assert spans(WAITS, "moves", "left") == near((30, 35))
    assert spans(WAITS, "stays") == near((15, 30))
    assert spans(WAITS, "stops") == near((14, 17))
    assert spans(CROSSES, place=(1, 0)) == near((16.7, 20))
    assert spans(CROSSES, "stops") == spans(CROSSES, "stays") == spans(CROSSES, "turns") == []


def test_towards_and_away():
    assert spans(NEARS, "moves", "towards") == spans(NEARS, "moves", "down") == near((10, 16))
    assert not any(spans(NEARS, "moves", way) for way in ("away", "up", "left", "right"))
    assert not spans(CROSSES, "moves", "towards")


def test_entering_and_leaving_go_by_the_edge():
    assert spans(CROSSES, "enters", edge="left") == near((10, 11.5))
    assert spans(CROSSES, "leaves", edge="right") == near((18.5, 20))
    assert spans(CROSSES, "enters", edge="right") == spans(CROSSES, "leaves", edge="left") == []
    assert not spans(track((0, 0, 0.5), (9, 1, 0.5)), "enters")


def test_running_is_measured_in_the_things_own_size():
    assert not spans(CROSSES, "runs")
    assert spans(track((10, 0, 0.5), (13, 1, 0.5)), "runs")
    assert spans(track((10, 0, 0.5, 0.06), (20, 1, 0.5, 0.06)), "runs")


def test_a_turn_is_to_the_things_own_left_or_right():
    turns = track((0, 0.1, 0.8), (4, 0.6, 0.8), (8, 0.6, 0.2))
    assert spans(turns, "turns", "left") and not spans(turns, "turns", "right")


def test_what_never_moves_is_there_but_never_happens():
    assert spans(PARKED) == spans(PARKED, "stays") == [WATCHED]
    assert not any(spans(PARKED, verb) for verb in ("moves", "runs", "enters", "leaves", "stops"))


@given(st.integers(0, 999), st.sampled_from(["moves", "runs"]))
def test_a_mirror_swaps_left_and_right(seed, verb):
    random = np.random.default_rng(seed)
    places = np.c_[np.cumsum(random.uniform(0.1, 15, 6)), random.uniform(0.05, 0.95, (6, 2))]
    found = spans(track(*places), verb, "left")
    assert found == spans(track(*places * (1, -1, 1) + (0, 1, 0)), verb, "right")
    assert all(WATCHED[0] <= start < end <= WATCHED[1] for start, end in found)


def whole(*tracks):
    return [Stint(thing, thing.start, thing.end, 3) for thing in tracks]


def test_how_many_at_once_and_whether_together():
    beside, across = track((14, 0.3, 0.5), (20, 0.9, 0.5)), track((12, 1, 0.1), (16, 0.9, 0.1))

    def company(count, together, *others):
        stints = in_company(whole(CROSSES, *others), count, together)
        return [stint[1:3] for stint in stints if stint.logit > 0]

    assert company(2, False, beside, across) == near((12, 20))
    assert company(2, True, beside, across) == near((14, 20))
    assert company(3, False, beside, across) == near((14, 16))
    assert company(3, True, beside, across) == company(2, False, CROSSES) == []


def test_a_part_is_the_same_thing_and_a_rider_is_not_on_foot():
    leg = track((12, 0.2, 0.55, 0.08), (14, 0.4, 0.55, 0.08))
    assert is_same_thing(*whole(leg, CROSSES)) and not is_same_thing(*whole(WAITS, CROSSES))
    moving = [CROSSES, WAITS, track((10, 0, 0.58), (20, 1, 0.58), name="bicycle")]
    people = np.array([True, True, False])
    assert go_with(moving, people, ~people).tolist() == [True, False, False]


def test_nobody_is_there_between_visits():
    assert [gap[1:3] for gap in gaps_between(whole(WAITS, CROSSES), WATCHED)] == [(0, 10), (35, 60)]
