from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from matplotlib.path import Path as Outline

from tests.counting.staging import passing, thing
from vidwhen import VidwhenError
from vidwhen.core.boxes import centres
from vidwhen.counting.geometry import crossings, is_entry, merged, most_at_once, spans_inside
from vidwhen.counting.places import Line, as_lines, as_zones

MIDDLE = Line("1", ((0.5, 0), (0.5, 1)))
seeds = st.integers(0, 10**6)


def wandering(seed, steps=25):
    random = np.random.default_rng(seed)
    times = np.cumsum(random.uniform(0.05, 2, steps))
    return thing("x", *np.column_stack([times, random.uniform(0.02, 0.98, (steps, 2))]))


def any_line(seed):
    return Line("1", tuple(map(tuple, np.random.default_rng(seed + 1).random((2, 2)))))


def star(seed):
    """Corners in order round a point never cross."""
    random = np.random.default_rng(seed + 2)
    count = random.integers(4, 9)
    angles = (np.arange(count) + random.uniform(0, 0.9, count)) * 2 * np.pi / count
    return 0.5 + random.uniform(0.1, 0.5, (count, 1)) * np.c_[np.cos(angles), np.sin(angles)]


@pytest.mark.parametrize(
    ("line", "path", "expected"),
    [
        ("0.5,0,0.5,1", [(0, 0.1, 0.5), (8, 0.9, 0.5)], [(4, "right")]),
        ("0.5,1,0.5,0", [(0, 0.9, 0.5), (8, 0.1, 0.5)], [(4, "left")]),
        ("0,0.7,1,0.7", [(0, 0.5, 0.1), (8, 0.5, 0.9)], [(6, "down")]),
        ("1,0.8,0,0.6", [(0, 0.5, 0.9), (8, 0.5, 0.1)], [(2, "up")]),
        ("0.5,0,0.5,0.4", [(0, 0.1, 0.5), (8, 0.9, 0.5)], []),  # round its end
        ("0.5,0,0.5,1", [(0, 0.1, 0.5), (4, 0.5, 0.5), (8, 0.1, 0.5)], []),  # up to it and back
        ("0.5,0,0.5,1", [(0, 0.1, 0.5), (4, 0.5, 0.5), (8, 0.9, 0.5)], [(4, "right")]),
        ("0.2,0,0.8,1", [(0, 0.1, 0.5), (8, 0.9, 0.5)], [(4, "up")]),  # level, on a wide picture
    ],
)
def test_crossings(line, path, expected):
    found = crossings(thing("x", *path), *as_lines(line), 16 / 9)
    assert [(round(time, 3), way) for time, way in found] == expected


def test_dithering_on_a_line_is_one_crossing_and_being_parked_on_it_is_none():
    dither = [(2 + n / 10, 0.5 + 0.004 * (-1) ** n, 0.5) for n in range(40)]
    assert len(crossings(thing("x", (0, 0.1, 0.5), *dither, (8, 0.9, 0.5)), MIDDLE, 1)) == 1
    assert crossings(thing("x", *dither), MIDDLE, 1) == []
    assert crossings(passing("x", 0, 8, moves=False), MIDDLE, 1) == []


@given(seeds)
def test_crossings_of_a_whole_line_alternate_and_add_up_to_the_change_of_side(seed):
    track = wandering(seed)
    ways = [way for _, way in crossings(track, MIDDLE, 1)]
    first, last = centres(track.boxes)[[0, -1], 0] > 0.5
    assert ways.count("right") - ways.count("left") == int(last) - int(first)
    assert all(one != other for one, other in pairwise(ways))


@given(seeds)
def test_a_crossing_is_on_the_line_whichever_way_that_is_drawn(seed):
    track, line = wandering(seed), any_line(seed)
    found = crossings(track, line, 1.5, clearance=0)
    assert found == crossings(track, Line("1", line.points[::-1]), 1.5, clearance=0)
    for time, _ in found:
        reach = np.linalg.norm(np.array(line.points) - track.box_at(time).centre, axis=1).sum()
        assert reach == pytest.approx(np.linalg.norm(np.subtract(*line.points)), abs=1e-4)


@given(seeds)
def test_played_backwards_each_crossing_is_the_other_way(seed):
    track, line = wandering(seed), any_line(seed)
    backwards = replace(track, times=-track.times[::-1], boxes=track.boxes[::-1])
    there, back = crossings(track, line, 1), crossings(backwards, line, 1)[::-1]
    assert [time for time, _ in there] == pytest.approx([-time for time, _ in back])
    assert all(one[1] != other[1] for one, other in zip(there, back, strict=True))


@given(seeds)
def test_time_in_a_zone_agrees_with_matplotlib(seed):
    track, corners = wandering(seed), star(seed)
    times = np.linspace(track.start, track.end, 4000)
    inside = Outline(corners).contains_points(centres(track.boxes_at(times)))
    spans = spans_inside(track, *as_zones([corners]))
    ours = np.searchsorted(np.ravel(spans), times, "right") % 2 == 1
    assert (ours != inside).sum() <= 2


@given(seeds, st.floats(0.1, 0.9))
def test_zones_that_tile_the_picture_share_out_all_of_the_time(seed, split):
    track = wandering(seed)
    zones = as_zones([(0, 0, split, 1), (split, 0, 1 - split, 1)])
    seconds = sum(end - start for zone in zones for start, end in spans_inside(track, zone))
    assert seconds == pytest.approx(track.end - track.start)


def test_brushing_a_zone_is_no_entry_but_passing_through_a_narrow_one_is():
    wide, narrow = as_zones(["0,0.499,1,0.5", "0.5,0,0.011,1"])
    track = passing("x", 0, 8, size=0.3)
    assert not is_entry(track, wide, *spans_inside(track, wide))
    assert is_entry(track, narrow, *spans_inside(track, narrow))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9))))
def test_most_at_once_and_merging_agree_with_counting_each_second(pairs):
    spans = [(start, start + length) for start, length in pairs]
    present = [sum(a <= second < b for a, b in spans) for second in range(40)]
    assert most_at_once(spans) == max(present)
    assert sum(end - start for start, end in merged(spans)) == np.count_nonzero(present)


@given(seeds)
def test_a_zone_is_refused_just_when_two_of_its_sides_cross(seed):
    corners = np.random.default_rng(seed).random((5, 2))
    sides = [Outline(corners[[n, (n + 1) % 5]]) for n in range(5)]
    assume(abs(np.linalg.det(corners[1:3] - corners[0])) > 0.01)
    if any(sides[n].intersects_path(sides[(n + 2) % 5], filled=False) for n in range(5)):
        with pytest.raises(VidwhenError, match="crosses itself"):
            as_zones([corners])
    else:
        assert len(as_zones([corners])[0].points) == 5


@pytest.mark.parametrize(
    "spelling",
    [
        *("0.5,0,0.5,1", "50%,0,50 %,100%", "0,5;0;0,5;1", "0,5 0 0,5 1", ".5, 0, .5, 1"),
        *("(0.5,0) (0.5,1)", "0.5 0 0.5 1", (0.5, 0, 0.5, 1), [[(0.5, 0), (0.5, 1)]]),
    ],
)
def test_spellings_of_a_line(spelling):
    assert as_lines(spelling) == [MIDDLE]


def test_names_and_spellings_of_zones():
    square = ((0, 0), (1, 0), (1, 1), (0, 1))
    zones = as_zones(["a=b=0,0,1,1", "0,0 1,0 1,1 0,1", "0,0,1,0,1,1,0,1,0,0"])
    assert [(zone.name, zone.points) for zone in zones] == [(n, square) for n in ("a=b", "2", "3")]
    assert as_zones({"pen": square})[0].name == "pen"


@pytest.mark.parametrize(
    ("read", "value", "cause"),
    [
        (as_lines, "320,0,320,240", "outside the picture"),
        (as_lines, "-0.1,0,0.5,1", "outside the picture"),
        (as_lines, (float("nan"), 0, 0.5, 1), "outside the picture"),
        (as_lines, "0.5,0.5,0.5,0.5", "no length"),
        (as_lines, "1,0,1,1", "edge"),
        (as_lines, "0.5,0,0.5", "3 numbers"),
        (as_lines, "gate", "is not a line"),
        (as_lines, ["a=0.5,0,0.5,1", "a=0.6,0,0.6,1"], "Two lines"),
        (as_lines, ["0.5,0,0.5,1"] * 51, "at most"),
        (as_lines, 5, "a list"),
        (as_zones, "0,0,1,1,1,0,0,1", "crosses itself"),
        (as_zones, "0.5,0.5,0.9,0.9", "not a corner"),
        (as_zones, "0.1,0.1,0.5,0.5,0.9,0.9", "no area"),
        (as_zones, "0.1,0.1,0,0", "no area"),
        (as_zones, "0,0,1,0,1", "5 numbers"),
    ],
)
def test_bad_places_are_refused(read, value, cause):
    with pytest.raises(VidwhenError, match=cause):
        read(value)
