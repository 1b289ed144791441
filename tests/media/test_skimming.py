import itertools

import numpy as np
import pytest

import vidwhen
from tests.videos import BLUE, GREY, RED, card, write_cards, write_video
from vidwhen.features.quality import QUALITIES
from vidwhen.media import skim
from vidwhen.media.chunks import sample_chunks
from vidwhen.media.decode import decode_from
from vidwhen.media.probe import probe
from vidwhen.media.segmentation import is_steady


def fixed(frames, more=""):
    return {"x264-params": f"keyint={frames}:min-keyint={frames}:scenecut=0{more}"}


def skimmed(video):
    with decode_from(video, probe(video).origin, 0, skim.key_frames_if_near) as (decoder, frames):
        times = [(round(shown.start, 2), round(shown.end, 2)) for shown in frames]
        assert not decoder.damage
        return times


@pytest.mark.parametrize(
    ("name", "settings", "apart"),
    [
        ("a.mp4", {"options": fixed(20)}, 2),
        ("a.ts", {"options": fixed(20)}, 2),
        ("a.mkv", {"options": fixed(20, ":open-gop=1")}, 2),
        ("a.mp4", {"options": fixed(50)}, 0.1),
        ("a.mov", {"codec": "mjpeg"}, 0.5),
    ],
)
def test_key_frames_stand_for_the_rest_only_where_they_are_near(tmp_path, name, settings, apart):
    video = write_video(tmp_path / name, 10, lambda time: card((20 * time, 0, 0)), **settings)
    edges = np.arange(0, 10.01, apart).round(2).tolist()
    assert skimmed(video) == list(itertools.pairwise(edges))


def test_a_skimmed_part_is_the_same_after_a_seek_and_sees_a_small_figure(tmp_path, monkeypatch):
    def picture(time):
        frame = card(GREY, (256, 144))
        if 70 <= time < 82:
            frame[60:84, int(18 * (time - 70)) :][:, :10] = RED
        return frame

    monkeypatch.setattr(skim, "_HEAVY_PIXELS_A_SECOND", 0)
    video = write_video(tmp_path / "a.mp4", 125, picture, rate=5, options=fixed(10))
    whole, sought = (
        list(sample_chunks(video, probe(video), numbers, 224, QUALITIES["fast"].sampling, id))
        for numbers in (range(3), range(1, 3))
    )
    for a, b in zip(whole[1:], sought, strict=True):
        assert np.array_equal(a.edges, b.edges) and np.array_equal(a.pictures, b.pictures)
    assert any(70 <= time < 82 for time in whole[1].times) and not (whole[1].times % 2).any()
    assert whole[2].edges[-1] == 125 and not any(part.damage for part in whole)


def test_an_early_answer_comes_first_and_leaves_the_final_one_unchanged(tmp_path, cli, home):
    events = [(200, 230, BLUE), (592, 609, RED)]
    video = write_cards(tmp_path / "a.mp4", 900, events, rate=1, options=fixed(4))
    find = ("find", video, "a plain red screen", "--json")
    first = cli(*find, "--first").json
    assert first["stopped_early"] and len(list(home.rglob("0000*.npz"))) <= 4
    assert (first["moments"][0]["start"], first["moments"][0]["end"]) == (592, 609)
    early = cli(*find, "--early")
    assert "best so far: 9:52.0 to 10:09.0, a match" in early.err
    for part in home.rglob("0000*.npz"):
        part.unlink()
    plain = vidwhen.find(video, "a plain red screen")
    assert [vidwhen.Moment(**moment) for moment in early.json["moments"]] == plain


def test_a_fixed_camera_is_told_from_a_moving_one():
    backdrop = np.random.default_rng(0).random((32, 32, 3), np.float32)
    fixed_camera = np.array([backdrop + 0.001 * number for number in range(40)])
    for number, thumbnail in enumerate(fixed_camera):
        thumbnail[10:20, number // 2 :][:, :4] = 0
    assert is_steady(fixed_camera)
    assert not is_steady(np.array([np.roll(backdrop, number, axis=1) for number in range(40)]))
