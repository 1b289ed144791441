import warnings
from fractions import Fraction

import av
import numpy as np
import pytest

from tests.videos import BLUE, GREY, RED, card, write_cards, write_frames, write_video
from vidwhen import VidwhenError
from vidwhen.features.quality import QUALITIES
from vidwhen.media.chunks import sample_chunks
from vidwhen.media.probe import probe
from vidwhen.media.stills import still_at


def parts_of(path, numbers=None, quality="balanced"):
    info = probe(path)
    numbers = numbers or range(int((info.duration - 0.01) // 60) + 1)
    return list(sample_chunks(path, info, numbers, 224, QUALITIES[quality].sampling, lambda _: 0))


def red_runs(path):
    return [
        tuple(part.edges[run : run + 2])
        for part in parts_of(path)
        for run, picture in enumerate(part.pictures)
        if np.allclose(picture.mean(axis=(0, 1)), RED, atol=12)
    ]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_pictures_are_turned_as_a_player_turns_them(tmp_path, degrees, mirrored):
    stored = card(GREY)
    stored[:16, :24] = RED
    path = write_video(
        tmp_path / "a.mp4",
        1,
        lambda _: stored,
        setup=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    shown = np.rot90(stored, degrees // 90)[:, :: -1 if mirrored else 1]
    info = probe(path)
    assert (info.height, info.width) == shown.shape[:2]
    assert np.abs(still_at(path, info, 0, info.height) - shown.astype(int)).mean() < 4
    corners = np.ix_([4, -4], [4, -4])
    assert np.allclose(parts_of(path)[0].pictures[0][corners], shown[corners], atol=20)


def test_time_comes_from_the_frames_when_the_rate_varies(tmp_path):
    times = [*np.arange(300) / 30, *(10 + np.arange(50) / 5)]
    frames = ((t, card(RED if 15 <= t < 16 else GREY)) for t in times)
    assert red_runs(write_frames(tmp_path / "a.mp4", frames, 30)) == [(15, 16)]


def test_a_cut_is_placed_on_its_frame(tmp_path):
    rate = Fraction(24000, 1001)
    path = write_cards(tmp_path / "a.mp4", 6, [(0, 77 / rate, RED)], BLUE, rate=rate)
    assert red_runs(path) == [pytest.approx((0, float(77 / rate)), abs=1e-5)]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.ts", "libx264"), ("a.mkv", "libx264"), ("a.avi", "libx264"), ("a.avi", "mpeg4")],
)
def test_time_counts_from_the_first_frame_in_any_container(tmp_path, name, codec):
    late = {"output_ts_offset": "10"} if name == "a.ts" else None
    path = write_cards(tmp_path / name, 12, [(7.3, 9.1, RED)], codec=codec, container=late)
    assert red_runs(path) == [pytest.approx((7.3, 9.1), abs=1e-3)]
    assert probe(path).duration == pytest.approx(12, abs=0.11)


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.ts"])
def test_a_part_is_the_same_whether_sought_or_reached(tmp_path, name):
    path = write_video(
        tmp_path / name,
        130,
        lambda t: card((t * 37 % 255, t // 7 * 13, 90)),
        5,
        options={"g": "99"},
    )
    reached, (sought,) = parts_of(path)[1], parts_of(path, range(1, 2))
    assert np.array_equal(reached.edges, sought.edges)
    assert np.array_equal(reached.pictures, sought.pictures)


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_small_figure_crossing_a_still_scene_gets_a_frame(tmp_path, quality):
    random = np.random.default_rng(0)
    scene = np.kron(random.integers(90, 170, (9, 16, 3)), np.ones((20, 20, 1)))

    def picture_at(time):
        picture = scene + random.normal(0, 2, scene.shape)
        if 31 <= time < 35:
            left = int((time - 31) * 75)
            picture[100:118, left : left + 6] = 30  # a fifth of a percent of the picture
        return picture.clip(0, 255).astype(np.uint8)

    (part,) = parts_of(write_video(tmp_path / "a.mp4", 58, picture_at, 4), quality=quality)
    assert ((part.times >= 31) & (part.times < 35)).any()
    assert len(part.times) <= 8


def infrared(picture):
    rows, columns = np.ogrid[-1:1:90j, -1:1:160j]
    grey = picture @ [0.6, 0.3, 0.1] * np.exp(-(rows**2) - columns**2)
    return np.uint8(grey)[..., None].repeat(3, 2)


VIEW, OTHER_VIEW = np.random.default_rng(0).integers(60, 220, (2, 18, 32, 3), np.uint8)
VIEW, OTHER_VIEW = (view.repeat(5, 0).repeat(5, 1) for view in (VIEW, OTHER_VIEW))
BARS = np.pad(np.ones((60, 1, 1), np.uint8), ((15, 15), (0, 0), (0, 0)))


@pytest.mark.parametrize(
    ("before", "during", "after", "cuts"),
    [
        (VIEW, VIEW, infrared(VIEW), 0),
        (infrared(VIEW), VIEW * 0, VIEW, 0),
        (VIEW // 10, VIEW * 0 + 255, VIEW, 0),
        (VIEW, VIEW, infrared(OTHER_VIEW), 1),
        (VIEW * BARS, VIEW * BARS, OTHER_VIEW // 3 * BARS, 1),
        (VIEW, OTHER_VIEW // 3, VIEW, 2),
    ],
    ids=["infrared", "through black", "a dazzling lamp", "a cut", "between bars", "a cutaway"],
)
def test_a_change_of_light_is_no_cut(tmp_path, before, during, after, cuts):
    def picture_at(time):
        return before if time < 4 else during if time < 5.25 else after

    (part,) = parts_of(write_video(tmp_path / "a.mp4", 10, picture_at, 4))
    assert 5.25 in part.edges and (part.cuts > 0.5).sum() == cuts


def test_a_codec_without_a_decoder_is_named_as_the_cause(tmp_path):
    path = write_cards(tmp_path / "raw.mov", 1, [], codec="mjpeg")
    path.write_bytes(path.read_bytes().replace(b"jpeg", b"brxq"))
    with pytest.raises(VidwhenError, match="camera RAW"):
        probe(path)


def test_every_awkward_container_works_or_has_no_video(data, tiny, cli):
    silent = {"media__sample_audio_only.mp4", "moviepy__with-attached-pic.mp3"}
    paths = sorted(set(data.glob("containers/*")) - {data / "containers/SOURCES.csv"})
    assert len(paths) > 20
    for path in paths:
        outcome = cli("find", path, "a rabbit", "--json")
        if path.name in silent:
            outcome.assert_refused(path.name, "no video")
            continue
        duration = cli("info", path, "--json").json["duration"]
        assert all(0 <= m["start"] < m["end"] <= duration + 1e-3 for m in outcome.json["moments"])
        with warnings.catch_warnings(action="ignore"), av.open(str(path)) as file:
            times = [frame.time for frame in file.decode(video=0)]
        assert duration >= max(times) - min(times) - 0.1, path.name
