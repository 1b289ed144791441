import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.things.motion import Motion
from vidwhen.things.request import is_unread, read_request


@pytest.mark.parametrize(
    ("sentence", "noun", "looks", "motion"),
    [
        ("A fox.", "fox", "a fox", Motion()),
        ("a car passes", "car", "a car", Motion("moves")),
        ("a red van drives away from the camera", "van", "a red van", Motion("moves", "away")),
        ("a man in black walks to the right", "man", "a man in black", Motion("moves", "right")),
        ("people run from right to left", "people", "people", Motion("runs", "left")),
        ("a deer comes in from the left", "deer", "a deer", Motion("enters", edge="left")),
        ("a cat leaves at the top", "cat", "a cat", Motion("leaves", edge="top")),
        ("a robin lands on the feeder", "robin", "a robin", Motion("enters")),
        ("a bird flies away", "bird", "a bird", Motion("leaves")),
        ("a parked white van", "van", "a white van", Motion("stays")),
        ("a delivery van stops", "van", "a delivery van", Motion("stops")),
        ("a rat in the top left corner", "rat", "a rat", Motion(place=(-1, -1))),
        ("a boy rides a bike to the left", "boy", "a boy rides a bike", Motion("moves", "left")),
        ("someone comes through the gate", "someone", "someone", Motion("moves")),
        ("a man holding a box walks left", "man", "a man holding a box", Motion("moves", "left")),
        ("a car from the left", "car", "a car", Motion("moves", "right")),
        ("a blue tit leaves the feeder", "blue tit", "a blue tit", Motion("leaves")),
        ("a car pulls into the driveway", "car", "a car", Motion("enters")),
        ("What happened last night?", "something", "something", Motion("moves")),
        ("an animal passes", "animal", "an animal", Motion("moves")),
        ("Ein Auto fährt von rechts nach links", "car", "a car", Motion("moves", "left")),
        ("une voiture rouge s'éloigne", "car", "une voiture rouge", Motion("moves", "away")),
        ("un zorro entra por la derecha", "un zorro", "un zorro", Motion("enters", edge="right")),
        ("собака бежит вправо", "dog", "a dog", Motion("runs", "right")),
        ("一辆车从左向右行驶", "car", "a car", Motion("moves", "right")),
        ("a car park", "car park", "a car park", Motion()),
    ],
)
def test_a_subject_its_looks_and_its_motion(sentence, noun, looks, motion):
    request = read_request(sentence)
    assert (request.noun, request.looks, request.motion) == (noun, looks, motion)
    assert not request.acts


@pytest.mark.parametrize(
    "sentence",
    [
        "someone leaves a parcel",
        "a person stands up",
        "a man walks in and sits down",
        "a person is standing in a doorway sneezing",
        "person turn a light on",
        "a bird eats",
    ],
)
def test_what_a_path_cannot_show_is_an_action(sentence):
    assert read_request(sentence).acts


@pytest.mark.parametrize(
    ("sentence", "count", "together"),
    [
        ("cars", 1, False),
        ("more than one bird", 2, False),
        ("zwei Personen kommen von links", 2, False),
        ("3 cars", 3, False),
        ("twenty chimpanzees", 20, False),
        ("two lorries drive side by side", 2, True),
        ("a small group of people cross the road", 3, True),
    ],
)
def test_how_many(sentence, count, together):
    request = read_request(sentence)
    assert (request.count, request.together, request.acts) == (count, together, False)


def test_an_action_keeps_its_direction():
    request = read_request("a duck swims to the left")
    assert (request.acts, request.motion) == (True, Motion("moves", "left"))


def test_a_language_with_no_glossary_is_noticed():
    read = ["heavy snow covered everything", "ein rotes Auto hält an", "graffiti", "a jogger naps"]
    assert list(filter(is_unread, [*read, "en bil kjører til venstre"])) == [
        "en bil kjører til venstre"
    ]


WORDS = "a the two of group man car left right from to in on and or walks parked is no 's 红 0"
WORDS += " holding oncoming more than ein nach links fährt"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8))
def test_any_words_are_read_or_passed_over(words):
    request = read_request(" ".join(words))
    assert request is None or (request.noun and request.count >= 1)
