import pytest

from vidwhen.encoders.load import load_encoder
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.zero_shot.events import read_types
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.order import in_stated_order, order_of
from vidwhen.localize.zero_shot.params import DEFAULT

# None of these is among the examples that the probe was fitted to.
WORDINGS = {
    "arrival": ["A person enters.", "a fox comes in through the gate", "un hombre entra"],
    "departure": ["she leaves the room", "a man leaves a room", "eine Frau verlässt das Haus"],
    "putting": ["someone leaves a parcel", "someone puts a cup down", "il pose un verre"],
    "taking": ["a bottle is picked up", "he grabs a jacket", "una mujer coge una bolsa"],
    "movement": ["a car drives away from the camera", "a white car passes"],
    "sitting down": ["a man sits down", "a woman takes a seat", "un hombre se sienta"],
    "standing up": ["he gets back up", "eine Frau steht auf"],
    "falling": ["a person falls over", "an old woman collapses", "un hombre se cae"],
    "opening": ["the door opens", "une femme ouvre la fenêtre"],
    "going dark": ["person turns the light off"],
    "state": ["a man sits on a bench"],
    "action": ["a woman takes a photo", "a boy is putting on a coat"],
    "vacancy": ["an empty room"],
    "thing": [
        *("green leaves on a branch", "snow falls on a field", "an open door", "an empty bottle"),
        *("Niagara Falls", "a road trip over the mountains", "红色"),
    ],
}


@pytest.fixture
def scorer():
    return ZeroShotLocalizer(load_encoder())


@pytest.mark.filterwarnings("ignore:The encoder reads other scripts")
@pytest.mark.parametrize(
    ("sentence", "name"), [(text, name) for name, texts in WORDINGS.items() for text in texts]
)
def test_the_embedding_tells_the_type_of_event(scorer, sentence, name):
    assert all(
        sentence not in one["examples"] for one in read_types(DEFAULT.events)["types"].values()
    )
    assert scorer.event(sentence).name == name


def test_opposite_changes_look_for_opposite_things(scorer):
    sitting, standing = map(scorer.event, ("a man sits down", "a man stands up"))
    assert sitting.descent == -standing.descent == 1
    assert sitting.state == pytest.approx(-standing.state)
    seated = scorer.encoder.embed_text("a woman seated on a sofa")
    assert sitting.state @ (seated - scorer.encoder.embed_text("a woman on her feet")) > 0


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
def test_order_words(scorer, sentence, expected):
    assert order_of(sentence, scorer.is_thing) == expected


def test_parts_are_paired_only_in_the_stated_order():
    spans = {"he sits down": [(50, 52), (10, 12)], "he waves": [(40, 43), (14, 16)]}
    locate = in_stated_order(
        lambda text, top: [ScoredSpan(*span, 0.9) for span in spans[text]], lambda _: False
    )

    def matches(sentence):
        return [(span.start, span.end) for span in locate(sentence, 5) if span.score >= 0.5]

    assert matches("he waves, then he sits down") == [(40, 52)]
    assert matches("he waves before he sits down") == [(40, 43)]
    assert matches("he waves after he sits down")[0] == (14, 16)
    spans["he waves"] = [(1, 3)]
    assert matches("he sits down, then he waves") == []
    assert locate("he sits down, then he waves", 1)
