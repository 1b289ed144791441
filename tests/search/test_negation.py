"""Negation is honoured or refused, and never ignored."""

import json

import pytest

import vidwhen
from tests.videos import BLUE, GREY, RED, card, write_video
from vidwhen.search.negation import Negation, read_negation


def read(sentence):
    return read_negation(sentence, lambda part: not part.endswith(("ing", "walks in")))


@pytest.mark.parametrize(
    "sentence",
    [
        *("a notebook", "a nose", "November", "non-stop traffic", "une personne entre"),
        *("a no parking sign", 'a sign that says "do not enter"', "bus No. 5", "a cantaloupe"),
        *("non stop traffic", "a non smoking area"),
    ],
)
def test_what_only_looks_like_negation_is_left_as_it_is(sentence):
    assert read(sentence) == Negation(sentence)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("A man without a hat.", Negation("A man", without="a hat")),
        ("a street with no cars", Negation("a street", without="cars")),
        ("a man who isn\u2019t wearing a helmet", Negation("a man", without="a helmet")),
        ("a dog, but not a cat", Negation("a dog", without="a cat")),
        ("ein Mann ohne Hut", Negation("ein Mann", without="Hut")),
        ("No one is in the room", Negation("nobody is there", absent="a person")),
        ("there are no cars", Negation("no cars", absent="cars")),
    ],
)
def test_what_can_be_honoured(sentence, expected):
    assert read(sentence) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        *("nobody enters", "the door is not open", "he doesn't sit down", "she never leaves"),
        *("a car passes without stopping", "a man without a hat walks in", "he doesnt wave"),
        *("no man without a hat", "niemand kommt herein", "el perro no corre", "没有人进来"),
        *("il n'entre pas", "il cane non corre", "nobody is at the door", "no cars on the bridge"),
    ],
)
def test_the_rest_is_refused(sentence):
    assert "--without" in read(sentence).refusal


def test_absence_from_one_place_is_sent_to_a_region():
    assert "--region" in read("there is nobody on the sofa").refusal
    assert "--region" not in read("nobody enters").refusal


@pytest.fixture
def squares(tmp_path):
    """A red square, then a red one beside a blue circle, between cuts."""

    def picture_at(time):
        picture = card((255, 255, 255) if time < 5 else GREY, (128, 128)).copy()
        picture[44:84, 12:52] = RED
        for row in range(-20, 21) if time >= 5 else ():
            half = round((400 - row**2) ** 0.5)
            picture[64 + row, 96 - half : 96 + half] = BLUE
        return picture

    return write_video(tmp_path / "a.mp4", 10, picture_at)


def test_without_in_a_sentence_is_the_option(squares):
    video = vidwhen.Video(squares)
    found = video.find("a red square without a blue circle")
    assert (
        found == video.find("a red square", without="a blue circle") != video.find("a red square")
    )
    assert found and all(moment.end <= 5.5 for moment in found)


def test_a_refusal_names_the_word_and_spares_speech_and_tables(squares, cli, tmp_path):
    cli("find", squares, "the square is not red").assert_refused('"not"', "--without")
    squares.with_suffix(".srt").write_text("1\n0:00:01,0 --> 0:00:03,0\nThe square is not red.")
    found = [m for m in vidwhen.find(squares, "the square is not red") if m.found]
    assert [moment.matched for moment in found] == ["speech"]

    squares.with_suffix(".srt").unlink()
    (table := tmp_path / "labels.csv").write_text("video,start,end,text\na.mp4,0,5,no red square")
    outcome = cli("predict", table, "--out", tmp_path / "answers.jsonl")
    assert outcome.status == 0 and '"no"' in outcome.err
    moments = json.loads((tmp_path / "answers.jsonl").read_text())["moments"]
    assert moments and all(moment["score"] < 0.5 for moment in moments)
