from functools import partial

import pytest

from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.zero_shot import events, order
from vidwhen.localize.zero_shot.params import DEFAULT, FIRST_VERBS

event_of = partial(events.event_of, verbs=DEFAULT.verbs)
order_of = partial(order.order_of, verbs=DEFAULT.verbs)
in_stated_order = partial(order.in_stated_order, verbs=DEFAULT.verbs)


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("A person enters.", "appears"),
        ("a fox comes in through the gate", "appears"),
        ("she leaves the room", "vanishes"),
        ("a man leaves a room", "vanishes"),
        ("someone leaves a parcel", "puts"),
        ("a car drives away from the camera", "moves"),
        ("green leaves on a branch", "thing"),
        ("a man sits down", "sits down"),
        ("a man sits on a bench", "stays"),
        ("he gets back up", "stands up"),
        ("a person falls over", "falls"),
        ("snow falls on a field", "thing"),
        ("a bottle is picked up", "takes"),
        ("a woman takes a photo", "acts"),
        ("someone puts a cup down", "puts"),
        ("a boy is putting on a coat", "acts"),
        ("person turns the light off", "lights off"),
        ("the door opens", "opens"),
        ("an open door", "thing"),
        ("a white car passes", "moves"),
        ("an empty room", "empty"),
        ("an empty bottle", "thing"),
        ("红色", "thing"),
    ],
)
def test_the_verb_tells_the_kind_of_event(sentence, kind):
    assert event_of(sentence).kind == kind


def test_a_change_has_a_state_on_either_side():
    taken, put = event_of("a person picks up a red cup from the table"), event_of("{0} is put down")
    assert (taken.before, taken.after) == ("a red cup", "a person holding a red cup")
    assert taken.descent == -put.descent
    assert event_of("a cup on the right").side == 1
    assert event_of("he walks to the left").heading == 0
    assert event_of("he walks to the left", verbs=FIRST_VERBS).heading == -1


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("a man sits down, then reads", ("a man sits down", "a man reads", "both")),
        ("she leaves after he enters", ("he enters", "she leaves", "later")),
        ("Before he sits down, he waves.", ("he waves", "he sits down", "earlier")),
        ("a man before a crowd", None),
        ("a street after dark", None),
        ("a dog runs after a ball", None),
    ],
)
def test_order_words(sentence, expected):
    assert order_of(sentence) == expected


def test_parts_are_paired_only_in_the_stated_order():
    spans = {"he sits down": [(50, 52), (10, 12)], "he waves": [(40, 43), (14, 16)]}
    locate = in_stated_order(lambda text, top: [ScoredSpan(*own, 0.9) for own in spans[text]])

    def matches(sentence):
        return [(own.start, own.end) for own in locate(sentence, 5) if own.score >= 0.5]

    assert matches("he waves, then he sits down") == [(40, 52)]
    assert matches("he waves before he sits down") == [(40, 43)]
    assert matches("he waves after he sits down")[0] == (14, 16)
    spans["he waves"] = [(1, 3)]
    assert matches("he sits down, then he waves") == []
    assert locate("he sits down, then he waves", 1)
