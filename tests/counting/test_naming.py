from dataclasses import replace

import numpy as np
import pytest

from tests.counting.staging import WordEncoder, meaning_of, passing
from vidwhen.tracking.kinds import is_a
from vidwhen.tracking.naming import Namer

LOOKS = ("red car", "blue car", "truck", "person", "wombat", "person umbrella", "leaves")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Vehicles", ["red car", "blue car", "truck"]),
        ("a red car", ["red car"]),
        ("cars and lorries", ["red car", "blue car", "truck"]),
        ("pedestrians", ["person", "person umbrella"]),
        ("wombat", ["wombat"]),
        ("a bus", []),
    ],
)
def test_which_tracks_a_text_means(text, expected):
    scores = Namer(WordEncoder()).scores([passing(looks, 0, 1) for looks in LOOKS], [text])
    assert [
        looks for looks, score in zip(LOOKS, scores[:, 0], strict=True) if score > 0.5
    ] == expected


def test_the_detector_decides_between_look_alikes_and_clear_crops_overrule_it():
    vague = replace(
        passing("x", 0, 1), embeddings=np.float16([meaning_of("bus") + meaning_of("truck")])
    )
    tracks = [replace(vague, name=name, score=0.9) for name in ("bus", "truck")]
    tracks.append(passing("bus", 0, 1, name="cup"))
    assert (Namer(WordEncoder()).scores(tracks, ["bus", "truck"])[:, 0] > 0.5).tolist() == [
        True,
        False,
        True,
    ]


def test_a_rider_and_a_bicycle_are_one_of_each():
    both = np.float16([meaning_of("bicycle") + 0.9 * meaning_of("person")])
    tracks = [replace(passing("x", 0, 1, name=n), embeddings=both) for n in ("person", "bicycle")]
    scores = Namer(WordEncoder()).scores(tracks, ["person", "bicycle"])
    assert (scores > 0.5).tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize("name", ["person", "bicycle", ""])
def test_so_they_are_with_one_track_between_them(name):
    both = np.float16([meaning_of("bicycle") + 0.9 * meaning_of("person")])
    rider = replace(passing("x", 0, 1, name=name), embeddings=both)
    walker = replace(passing("x", 2, 3, name="person"), embeddings=both)
    walker = replace(walker, backgrounds=np.float16([meaning_of("bicycle")]))  # past a parked one
    scores = Namer(WordEncoder()).scores([rider, walker], ["person", "bicycle"])
    assert (scores > 0.5).tolist() == [[True, True], [True, False]]


def test_the_background_does_not_name_what_passes_in_front_of_it():
    crop, behind = meaning_of("dog") + 1.05 * meaning_of("car"), np.float16([meaning_of("car")])
    track = replace(passing("x", 0, 1), embeddings=np.float16([crop]))
    scores = Namer(WordEncoder()).scores([track, replace(track, backgrounds=behind)], ["car"])
    assert (scores[:, 0] > 0.5).tolist() == [True, False]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("lorry", "vehicles", True),
        ("a red car", "car", True),
        ("car", "a red car", False),
        ("vehicle", "car", False),
        ("woman", "person", True),
        ("person", "woman", False),
        ("Tibbles", "tibbles", True),
        ("Tibbles", "cat", False),
    ],
)
def test_what_a_corrected_name_counts_as(name, text, expected):
    assert is_a(name, text) == expected
