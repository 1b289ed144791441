"""The whole path, with the real encoder."""

import sys

import pytest

import vidwhen
from scripts import samples
from tests.videos import BLUE, GREEN, RED, YELLOW, write_cards
from vidwhen.core.spans import iou

RED_SCREEN = "a plain red screen"
FORMS = ["{}", "we see {}", "a shot of {}", "{}, filmed by day", "the part that shows us {}"]


def span(moment):
    return moment.start, moment.end


@pytest.fixture(scope="module")
def bikes():
    return samples.fetch("bikes.mp4", sys.executable)


def test_real_footage(bikes):
    shots = {
        "a bicycle parked against a wall": (7.5, 10),
        "a man on a bicycle passes a van": (3, 5.5),
        "a man in a dark suit between cars": (1.2, 3),
        "ein Radfahrer mit Helm neben einem Lieferwagen": (3, 5.5),
        "un cycliste avec un casque": (3, 5.5),
    }
    for sentence, shot in shots.items():
        best = vidwhen.find(bikes, sentence)[0]
        assert best.found, sentence
        assert iou(span(best), shot) > 0.9, sentence


def test_german_tells_a_parked_bicycle_from_those_in_the_shot_before(bikes):
    best = vidwhen.find(bikes, "ein Fahrrad steht an einer Hauswand")[0]
    assert best.found
    assert iou(span(best), (7.5, 10)) > 0.5


def test_not_here_has_exit_status_one_and_still_guesses(bikes, cli):
    outcome = cli("find", bikes, "a dog jumps into a lake", "--json")
    assert (outcome.status, outcome.json["found"]) == (1, False)
    assert outcome.json["moments"]


def test_one_setting_tells_twenty_present_sentences_from_twenty_absent(bikes, cli, tmp_path):
    street = ["cars in a traffic jam", "a man on a bicycle beside a van"]
    street += ["a bicycle parked by a wall", "a bicycle behind a green railing"]
    elsewhere = ["a cat asleep on a sofa", "a horse in a snowy field"]
    elsewhere += ["a ship caught in a storm", "children playing on a beach"]
    lines = [form.format(thing) for thing in street + elsewhere for form in FORMS]
    (tmp_path / "s.txt").write_text("\n".join(lines))
    results = cli("find", bikes, "--sentences", tmp_path / "s.txt", "--json").json["results"]
    found = [result["found"] for result in results]
    assert sum(found[:20]) >= 19
    assert sum(found[20:]) <= 1


def found_in_each_form(video, things):
    texts = [form.format(thing) for thing in things for form in FORMS]
    return [answer[0].found for answer in vidwhen.Video(video).find_each(texts)]


def test_the_same_setting_serves_short_phrases(bikes):
    street = ["a taxi sign", "a cyclist", "a bicycle parked by a wall", "a bike behind a railing"]
    elsewhere = ["a cat", "a chef", "a ship caught in a storm", "children playing on a beach"]
    assert sum(found_in_each_form(bikes, street)) >= 16
    assert sum(found_in_each_form(bikes, elsewhere)) <= 1


def test_a_taxi_sign_that_passes_in_a_few_frames(bikes):
    assert all(found_in_each_form(bikes, ["a taxi sign"]))


@pytest.mark.parametrize("quality", ["fast", "balanced", "best"])
def test_a_brief_event_is_placed_alike_at_every_quality(tmp_path, quality):
    video = write_cards(tmp_path / "a.mp4", 30, [(7.3, 9.1, RED)])
    assert span(vidwhen.find(video, RED_SCREEN, quality=quality)[0]) == pytest.approx((7.3, 9.1))


def test_each_occurrence_is_listed(tmp_path):
    events = [(5, 9, RED), (15, 20, BLUE), (30, 33, RED), (40, 45, GREEN), (50, 58, RED)]
    moments = vidwhen.find(write_cards(tmp_path / "a.mp4", 70, events), RED_SCREEN, top=4)
    assert sorted(map(span, moments[:3])) == [(5, 9), (30, 33), (50, 58)]
    assert [moment.found for moment in moments] == [True, True, True, False]


def test_an_hour_with_one_event_across_the_edge_of_a_part(tmp_path):
    events = [(2830, 2835, RED), (1197, 1203, YELLOW), (2000, 2100, BLUE)]
    video = write_cards(tmp_path / "a.mp4", 3600, events, rate=1)
    assert span(vidwhen.find(video, RED_SCREEN)[0]) == (2830, 2835)
    assert span(vidwhen.find(video, "a plain yellow screen")[0]) == (1197, 1203)
    assert span(vidwhen.find(video, "a plain blue screen")[0]) == (2000, 2100)


@pytest.mark.parametrize("seconds", [0.1, 0.5, 1, 60, 103.9, 104, 150.1])
def test_the_last_seconds_are_searched_at_any_length(tmp_path, seconds):
    video = write_cards(tmp_path / "a.mp4", seconds, [(seconds - 3.01, seconds, RED)])
    expected = (max(seconds - 3, 0), seconds)
    assert span(vidwhen.find(video, RED_SCREEN)[0]) == pytest.approx(expected)


def test_another_script_is_searched_with_a_plain_warning(tmp_path):
    video = write_cards(tmp_path / "a.mp4", 20, [(3, 7, BLUE), (12, 16, RED)])
    with pytest.warns(vidwhen.VidwhenWarning, match="English"):
        assert span(vidwhen.find(video, "红色")[0]) == (12, 16)


def test_a_car_crossing_a_fixed_camera(data):
    video = vidwhen.Video(data / "cameras/car-detection.mp4")
    (best,) = video.find("a red car", all=True)  # and not the silver one beside it
    assert best.start < 17.5 < best.end < best.start + 10
    others = video.find("a car", without="a red car", all=True)
    assert len(others) == 3 and best.track not in [moment.track for moment in others]
