"""--region."""

import numpy as np
import pytest

import vidwhen
from tests.videos import BLUE, GREY, RED, card, write_video
from vidwhen.core.progress import silent
from vidwhen.core.region import Region, parse_region
from vidwhen.features.quality import QUALITIES
from vidwhen.media.chunks import sample_chunks
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.media.probe import probe
from vidwhen.search.second_look import whole_picture

CORNER, OTHER = "0.875,0,0.125,0.125", (0, 0.75, 0.25, 0.25)


def yard(path, size=(128, 128)):
    """Red in a sixty-fourth of the picture from 4 s to 8 s, and elsewhere from 12 s to 16 s."""

    def picture_at(time):
        picture, (width, height) = card(GREY, size), size
        if 4 <= time < 8:
            picture[: height // 8, -width // 8 :] = RED
        if 12 <= time < 16:
            picture[height // 2 :, : width // 2] = RED
        return picture

    return write_video(path, 20, picture_at, rate=2)


def spans(moments):
    return [(moment.start, moment.end) for moment in moments]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_region_is_of_the_upright_picture(tmp_path, degrees, mirrored):
    shown, region = card(GREY, (96, 64)), Region(0.5, 0.125, 0.25, 0.25)
    shown[8:24, 48:72] = RED
    shown[8:16, 48:60] = BLUE
    stored = np.rot90(shown[:, :: -1 if mirrored else 1], -degrees // 90).copy()
    path = write_video(
        tmp_path / "a.mp4",
        1,
        lambda _: stored,
        setup=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    sampling = QUALITIES["balanced"].within(region).sampling
    (chunk,) = sample_chunks(path, probe(path), range(1), 32, sampling, lambda _: 0)
    recording = vidwhen.Recording(
        fingerprint_file(path, silent).digest, str(path), False, probe(path)
    )
    for picture in (chunk.pictures[0], whole_picture(recording, 0, region)):
        corners = picture[np.ix_([5, -5], [5, -5])]
        assert np.allclose(corners, [[BLUE, RED], [RED, RED]], atol=35)


def test_a_part_of_untagged_hd_keeps_its_colours(tmp_path):
    path = write_video(tmp_path / "a.mp4", 1, lambda _: card(RED, (1280, 720)), rate=1)
    whole, part = (
        next(sample_chunks(path, probe(path), range(1), 32, own.sampling, lambda _: 0)).pictures[0]
        for own in (QUALITIES["best"], QUALITIES["best"].within(Region(0, 0, 0.1, 0.1)))
    )
    assert np.allclose(whole, part, atol=2)


def test_only_the_region_is_searched_and_it_is_cached_apart(tmp_path, by_colour, cli):
    video = yard(tmp_path / "a.mp4")
    video.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nred\n")
    assert (4, 8) not in spans(vidwhen.find(video, "red", all=True))
    cold, warm = (cli("find", video, "red", "--all", "--region", CORNER, "--json") for _ in "12")
    assert cold.json["frames_encoded"] > 0 and warm.json == cold.json | {"frames_encoded": 0}
    assert [(m["start"], m["end"]) for m in cold.json["moments"]] == [(1, 2), (4, 8)]
    assert spans(vidwhen.find(video, "red", all=True, region=OTHER)) == [(1, 2), (12, 16)]


def test_a_library_looks_at_the_region_everywhere_or_says_where_not(tmp_path, by_colour):
    here, gone = yard(tmp_path / "a.mp4"), yard(tmp_path / "b.mp4", (160, 128))
    with vidwhen.Library(tmp_path / "library") as library:
        library.index([here, gone])
        assert spans(library.search("red", 2, region=CORNER)) == [(4, 8), (4, 8)]
        gone.unlink()
        for every in (False, False, True):
            with pytest.warns(vidwhen.VidwhenWarning, match="b.mp4: is missing"):
                answer = library.search("red", 1, all=every, region=CORNER)
            assert [(m.video, m.start) for m in answer] == [(str(here), 4)] and not answer.more


def test_the_real_encoder_finds_a_small_thing_in_a_region(tmp_path):
    video = yard(tmp_path / "a.mp4")
    best = vidwhen.find(video, "a plain red screen", region=CORNER)[0]
    assert (best.start, best.end) == pytest.approx((4, 8), abs=0.5)


@pytest.mark.parametrize(
    "text",
    [
        "0.5,0,0.5,.25",
        " (0.5, 0, 0.5, 0.25) ",
        "50%,0,50 %,25%",
        "0,5;0;0,5;0,25",
        "0,5 0 0,5 0,25",
    ],
)
def test_a_region_as_people_type_it(text):
    assert parse_region(text) == Region(0.5, 0, 0.5, 0.25)


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        ("100,50,640,360", "not from 0 to 1"),
        ("0.5,0.5,0.9,0.9", "not a corner"),
        ("0,0,0,1", "too small"),
        ("0,5,0,0,5,1", "is not a region"),
        ("", "is not a region"),
        ((0, 0, float("nan"), 1), "not from 0 to 1"),
        ((0, 0, 1), "four fractions"),
    ],
)
def test_a_wrong_region_is_refused_before_any_work(tmp_path, region, cause):
    with pytest.raises(vidwhen.VidwhenError, match=cause):
        vidwhen.find(tmp_path / "absent.mp4", "a dog", region=region)
