"""With the real encoder. Made tracks look like a sentence, and frames find everything."""

from dataclasses import replace

import numpy as np
import pytest

import vidwhen
from tests.things.made import track
from vidwhen.core.track import Tracks
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.load import load_encoder
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.params import shipped
from vidwhen.things.localizer import ThingLocalizer


@pytest.fixture(scope="module")
def things():
    return ThingLocalizer.of(ZeroShotLocalizer(load_encoder()))


@pytest.fixture(scope="module")
def road():
    vectors = load_encoder().embed_text("an empty road")[None]
    return VideoFeatures(np.array([0.0, 60]), np.array([30.0]), vectors, np.zeros(1, "f4"))


def car(number, *places, moves=True):
    look = load_encoder().embed_text("a photo of a car")
    return track(*places, number=number, name="car", moves=moves, look=look)


def matches(things, sentence, road, *tracks, **more):
    def by_frames(sentence, top):
        return [ScoredSpan(0, 60, 0.9)]

    spans = things.locate(sentence, 9, road, Tracks(tracks, 0, 60, **more), by_frames)
    assert spans
    return sorted((round(s.start), round(s.end), s.track) for s in spans if s.score >= 0.5)


def test_two_cars_are_two_matches_and_the_background_is_none(things, road):
    cars = car(1, (10, 0, 0.3), (15, 1, 0.3)), car(2, (11, 0, 0.7), (15, 1, 0.7))
    parked = car(3, (0, 0.5, 0.5), (60, 0.5, 0.5), moves=False)
    assert matches(things, "a car passes", road, *cars, parked) == [(10, 15, 1), (11, 15, 2)]
    assert matches(things, "a parked car", road, *cars, parked) == [(0, 60, 3)]
    for absent in ("a bus", "a woodpecker", "a car drives to the left", "a bus overturns"):
        assert matches(things, absent, road, *cars) == []
    assert matches(things, "a car", road) == []


def test_an_action_lasts_only_while_its_subject_is_there(things, road):
    cars = car(1, (10, 0, 0.3), (15, 1, 0.3)), car(2, (40, 0, 0.7), (45, 1, 0.7))
    assert matches(things, "a car skids", road, *cars) == [(10, 15, 1), (40, 45, 2)]


def test_a_parked_van_does_not_lend_its_name_to_what_passes_it(things, road):
    van = np.float16([load_encoder().embed_text("a photo of a van")])
    blob = replace(track((10, 0, 0.3), (15, 1, 0.3), name="", look=van[0]), score=0)
    request = things.request("a van passes")
    alone, beside = things.subjects.logits(request, [blob, replace(blob, backgrounds=van)])
    assert alone > beside + 2


def test_frames_answer_where_the_camera_moves(things, road):
    assert matches(things, "a bus", road, camera_moving=((0, 50),)) == [(0, 60, None)]


def test_only_beings_vehicles_and_what_is_said_to_move_are_tracked(things, road):
    tracked = ["a woodpecker", "a postman walks past", "something moves", "a ball moves left"]
    others = [
        "a sunset",
        "a bottle",
        "a car park",
        "a man's face",
        "a bird feeder",
        "heavy traffic",
    ]
    assert [text for text in tracked + others if things.wants(text, road)] == tracked


def test_a_verb_that_comes_first_is_no_subject(things):
    assert things.request("Putting something on a table") is None
    assert things.request("Smiling at a book") is None
    assert things.request("starling on a feeder").noun == "starling"


def test_a_model_of_the_first_release_is_left_to_its_frames():
    assert ThingLocalizer.of(ZeroShotLocalizer(load_encoder(), shipped("scorer-1"))) is None


def test_cars_on_a_real_road(data):
    video = vidwhen.Video(data / "outdoor/overhead-road.mp4")
    passes = video.find("a car drives to the right", all=True)
    assert len(passes) >= 4 and all(moment.box for moment in passes)
    assert not video.find("a car drives to the left", all=True)
    assert not video.find("a bus", all=True)
    assert len(video.find("ein Auto fährt nach rechts", all=True)) == len(passes)
    assert video.find("road markings", all=True)
    assert not any(video.find(text, all=True) for text in ("a snowstorm", "a flood"))
    with pytest.warns(vidwhen.VidwhenWarning, match="Direction was not checked"):
        video.find("a car drives to the left", quick=True)
    assert any(6 < m.start < m.end < 9 for m in video.find("a green car", all=True))


@pytest.mark.xfail(strict=True, reason="any road seen from above is much like one with an accident")
def test_an_ordinary_road_shows_no_accident(data):
    assert not vidwhen.Video(data / "outdoor/overhead-road.mp4").find("an accident", all=True)


@pytest.mark.xfail(strict=True, reason="a greenish picture makes two pale cars green as well")
def test_only_the_green_car_is_green(data):
    (green,) = vidwhen.find(data / "outdoor/overhead-road.mp4", "a green car", all=True)
    assert 6 < green.start < green.end < 9
