"""Heavy video is decoded in part. Here every video counts as heavy."""

import itertools
from dataclasses import replace

import av
import numpy as np
import pytest

import vidwhen
from tests.videos import BLUE, GREEN, GREY, RED, card, write_cards, write_frames, write_video
from vidwhen.core.region import Region
from vidwhen.core.video import chunk_numbers
from vidwhen.features.quality import QUALITIES
from vidwhen.media import groups, skim
from vidwhen.media.chunks import sample_chunks
from vidwhen.media.group_reader import GroupReader
from vidwhen.media.probe import probe
from vidwhen.media.segmentation import is_steady

BALANCED = QUALITIES["balanced"].sampling
SCENE = np.random.default_rng(0).integers(90, 170, (36, 64, 3), np.uint8).repeat(4, 0).repeat(4, 1)


def fixed(frames, more=""):
    return {"x264-params": f"keyint={frames}:min-keyint={frames}:scenecut=0:b-adapt=0{more}"}


def hevc(frames):
    def ten_bits(stream):
        stream.codec_context.pix_fmt = "yuv420p10le"

    settings = f"keyint={frames}:scenecut=0:log-level=none:pools=none:frame-threads=1"
    options = {"preset": "ultrafast", "x265-params": settings}
    return {"codec": "libx265", "options": options, "setup": ten_bits}


def prores(stream):
    stream.codec_context.pix_fmt = "yuv422p10le"


# With the most of their frames that may be decoded.
KINDS = {
    "2 s": ("a.mp4", {"options": fixed(60)}, 0.4),
    "half a second": ("a.mp4", {"options": fixed(15)}, 0.25),
    "10 s": ("a.mp4", {"options": fixed(300)}, 1.2),
    "x264's defaults": ("a.mp4", {}, 0.75),
    "key frames on cuts": ("a.mp4", {"options": {"x264-params": "scenecut=90:min-keyint=1"}}, 0.75),
    "no B frames": ("a.ts", {"options": fixed(30, ":bframes=0")}, 0.25),
    "open GOP": ("a.mkv", {"options": fixed(60, ":open-gop=1")}, 0.4),
    "120 a second": ("a.mp4", {"options": fixed(120), "rate": 120}, 0.25),
    "10-bit HEVC": ("a.mp4", hevc(60), 0.4),
    "MPEG-2": ("a.ts", {"codec": "mpeg2video", "options": {"g": "15", "bf": "2"}}, 0.3),
    "ProRes": ("a.mov", {"codec": "prores", "setup": prores}, 0.2),
    "MJPEG": ("a.avi", {"codec": "mjpeg"}, 0.2),
    "intra refresh": ("a.mp4", {"options": fixed(60, ":intra-refresh=1")}, 1.5),
    "AVI with B frames": ("a.avi", {"options": fixed(60)}, 0),
    "no timestamps": ("a.h264", {"options": fixed(60)}, 0),
}


@pytest.fixture
def decoded(monkeypatch):
    """The frames that skimming decodes."""
    frames, seen = GroupReader._decode, []

    def counted(*arguments, **options):
        for frame in frames(*arguments, **options):
            seen.append(frame.time)
            yield frame

    monkeypatch.setattr(skim, "_HEAVY_PIXELS_A_SECOND", 0)
    monkeypatch.setattr(GroupReader, "_decode", counted)
    return seen


def chunks_of(video, numbers=None, sampling=BALANCED):
    info = probe(video)
    return list(
        sample_chunks(video, info, numbers or chunk_numbers(0, info.duration), 32, sampling, id)
    )


def assert_same(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        assert np.array_equal(a.edges, b.edges) and np.array_equal(a.pictures, b.pictures)
        assert np.array_equal(a.cuts, b.cuts) and a.damage == b.damage


@pytest.mark.parametrize("kind", KINDS)
def test_cuts_lie_on_their_frames_though_few_are_decoded(tmp_path, decoded, kind):
    name, settings, most = KINDS[kind]
    settings = {"rate": 30} | settings
    # On a B frame, on the frame before a key frame, on a key frame, and in the last group.
    cuts = [97 / 30, 299 / 30, 16, 709 / 30]
    events = [(a - 1e-6, b - 1e-6, c) for a, b, c in [(*cuts[:2], RED), (*cuts[2:], BLUE)]]
    (chunk,) = chunks_of(write_cards(tmp_path / name, 25, events, **settings))
    assert chunk.edges == pytest.approx([0, *cuts, 25], abs=2e-3)
    assert (chunk.cuts[1:] > 0.8).all() and not chunk.damage
    colours = [picture.mean(axis=(0, 1)) for picture in chunk.pictures]
    assert np.allclose(colours, [GREY, RED, GREY, BLUE, GREY], atol=12)
    assert len(decoded) <= most * 25 * settings["rate"]


def crossing(start, seconds, noise=0):
    random = np.random.default_rng(0)

    def picture_at(time):
        picture = SCENE + random.integers(0, noise + 1, SCENE.shape, np.uint8)
        if start <= time < start + seconds:
            left = 20 + int((time - start) / seconds * 200)
            picture[80:96, left : left + 5] = 30  # a fifth of a percent of the picture
        return picture

    return picture_at


@pytest.mark.parametrize(
    ("apart", "start", "seconds", "noise", "more"),
    [
        (10, 13.1, 2, 0, ""),
        (10, 17.9, 2, 0, ""),
        (4, 12.5, 2, 0, ":bframes=0"),
        (2, 12.1, 2, 0, ""),
        (2, 12.4, 1.2, 0, ""),
        # At a constant bit rate, the sizes of packets tell nothing.
        (10, 13.1, 2, 6, ":bitrate=600:vbv-maxrate=600:vbv-bufsize=300:nal-hrd=cbr"),
    ],
)
def test_a_brief_event_between_key_frames_is_not_lost(
    tmp_path, decoded, apart, start, seconds, noise, more
):
    picture_at, options = crossing(start, seconds, noise), fixed(10 * apart, more)
    (chunk,) = chunks_of(write_video(tmp_path / "a.mp4", 30, picture_at, options=options))
    assert ((start <= chunk.times) & (chunk.times < start + seconds)).any()
    assert len(chunk.times) <= 6
    assert noise or len(decoded) < 70


def textured(seed):
    coarse = np.random.default_rng(seed).integers(0, 200, (3, 4, 3), np.uint8)
    return coarse.repeat(48, 0).repeat(64, 1) + SCENE // 4


FILLED = ":bitrate=900:vbv-maxrate=900:vbv-bufsize=900:nal-hrd=cbr:filler=1"


@pytest.mark.parametrize(
    ("start", "end", "settings", "noise"),
    [
        (4.2, 9, "keyint=100:qp=23", 0),
        (0.2, 12, "keyint=999:scenecut=0:qp=23", 0),
        (4.1, 6, "keyint=20:scenecut=0:qp=23", 0),
        (4.3, 5.5, "keyint=20", 0),
        (4.3, 5.5, "keyint=20:scenecut=0", 0),
        (4.1, 4.9, "keyint=20:min-keyint=1", 0),
        (4.3, 5.5, "keyint=20:scenecut=0" + FILLED, 0),
        (4.3, 5.5, "keyint=20:scenecut=0", 12),
        (
            4.7,
            5.9,
            "keyint=20:scenecut=0:bframes=0:bitrate=200:vbv-maxrate=200:vbv-bufsize=200",
            12,
        ),
    ],
)
@pytest.mark.parametrize("busy", [False, True])
def test_a_picture_that_fills_the_frame_is_never_lost(
    tmp_path, decoded, start, end, settings, noise, busy
):
    random, room, event = np.random.default_rng(0), textured(1), textured(2)

    def picture_at(time):
        picture = (event if start <= round(time, 3) < end else room).copy()
        picture[:32, :32] = 40 * (int(time) % 5) * busy
        return picture + random.integers(0, noise + 1, room.shape, np.uint8)

    options = {"x264-params": settings}
    (chunk,) = chunks_of(write_video(tmp_path / "a.mp4", 12, picture_at, options=options))
    shown = np.searchsorted(chunk.edges, start + 0.5) - 1
    assert chunk.edges[shown] == pytest.approx(start, abs=0.35 if noise or start < 1 else 1e-3)
    assert start <= chunk.times[shown] < end and np.abs(chunk.edges - end).min() < 1e-3


def test_a_cutaway_between_like_key_frames_is_placed_exactly(tmp_path, decoded):
    def picture_at(time):
        return card(RED, (256, 144)) if 3.1 <= time < 5.3 else SCENE

    (chunk,) = chunks_of(write_video(tmp_path / "a.mp4", 12, picture_at, options=fixed(100)))
    assert chunk.edges == pytest.approx([0, 3.1, 5.3, 12])


@pytest.mark.xfail(
    strict=True,
    raises=AssertionError,
    reason="frames that sharpen the first key frame are as large as a small figure's, so are read",
)
def test_of_a_still_scene_only_the_key_frames_are_decoded(tmp_path, decoded):
    chunks_of(write_video(tmp_path / "a.mp4", 20, lambda _: SCENE, options=fixed(100)))
    assert len(decoded) == 2


def test_a_region_is_not_judged_by_the_whole_pictures_packets(tmp_path, decoded):
    video = write_video(tmp_path / "a.mp4", 20, lambda _: SCENE, options=fixed(100))
    chunks_of(video)
    assert len(decoded) < 10
    (chunk,) = chunks_of(video, sampling=replace(BALANCED, region=Region(0, 0, 1 / 64, 1 / 36)))
    assert len(decoded) > 50 and np.allclose(chunk.pictures[0], SCENE[0, 0], atol=30)


def test_fast_cuts_on_key_frames_and_best_decodes_everything(tmp_path, decoded):
    video = write_cards(tmp_path / "a.mp4", 12, [(3.3, 7.1, RED)], options=fixed(20))
    assert chunks_of(video, sampling=QUALITIES["best"].sampling)[0].edges[1] == 3.3 and not decoded
    assert chunks_of(video, sampling=QUALITIES["fast"].sampling)[0].edges.tolist() == [0, 4, 8, 12]


@pytest.mark.parametrize(
    ("name", "options", "most_held"),
    [
        ("a.mp4", fixed(11), 4096),
        ("a.mp4", fixed(2), 4096),
        ("a.ts", fixed(37, ":open-gop=1"), 4096),
        ("a.mkv", {}, 4096),
        ("a.mp4", fixed(90), 40),
    ],
)
def test_a_chunk_is_the_same_sought_or_reached_on_any_number_of_cores(
    tmp_path, decoded, monkeypatch, name, options, most_held
):
    def picture_at(time):
        return card((time * 3 % 255, time // 7 * 93 % 255, 90))

    monkeypatch.setattr(groups, "_MOST_HELD_PACKETS", most_held)
    video = write_video(tmp_path / name, 125, picture_at, 5, options=options)
    monkeypatch.setenv("VIDWHEN_CORES", "1")
    whole = chunks_of(video)
    monkeypatch.setenv("VIDWHEN_CORES", "4")
    assert_same(whole[1:], chunks_of(video, range(1, 3)))
    edges = np.concatenate([*(chunk.edges[:-1] for chunk in whole), whole[-1].edges[-1:]])
    assert (np.diff(edges) > 0).all() and edges[-1] == 125
    assert np.abs(edges[:, None] - np.arange(7, 125, 7)).min(axis=0).max() < 1e-3


def test_a_frame_that_stays_on_screen_is_seen(tmp_path, decoded):
    times = [*np.arange(10) / 10, *(9 + np.arange(30) / 10)]
    frames = ((time, card(GREEN if time == 0.9 else GREY)) for time in times)
    (chunk,) = chunks_of(write_frames(tmp_path / "a.mkv", frames, options=fixed(20)))
    assert chunk.edges == pytest.approx([0, 0.9, 9, 12])


def test_a_ruined_key_frame_is_reported_and_costs_little(tmp_path, decoded):
    video = write_cards(tmp_path / "a.mp4", 20, [(12.3, 15.1, RED)], options=fixed(20))
    with av.open(str(video)) as file:
        key = [own for own in file.demux() if own.is_keyframe][3]
    data = bytearray(video.read_bytes())
    data[key.pos : key.pos + key.size] = b"\xff" * key.size
    video.write_bytes(data)
    (chunk,) = chunks_of(video)
    assert 6 in chunk.damage and chunk.edges[-3:] == pytest.approx([12.3, 15.1, 20])


@pytest.mark.parametrize(
    ("name", "codec", "most"), [("a.mp4", "libx264", 70), ("a.mov", "mjpeg", 33)]
)
def test_sparse_decoding_leaves_no_time_uncovered(tmp_path, decoded, name, codec, most):
    options = fixed(60) if codec == "libx264" else None
    video = write_cards(tmp_path / name, 4, [], rate=30, codec=codec, options=options)
    with skim.decode_sparsely(video, probe(video), 0) as (_, frames):
        spans = [(shown.start, shown.end) for shown in frames]
    assert len(spans) <= most and spans[-1][1] == pytest.approx(4)
    assert all(a[1] == b[0] and a[1] - a[0] < 0.25 for a, b in itertools.pairwise(spans))


def test_an_early_answer_comes_first_and_leaves_the_final_one_unchanged(tmp_path, cli, home):
    events = [(200, 230, BLUE), (592, 609, RED)]
    video = write_cards(tmp_path / "a.mp4", 900, events, rate=1, options=fixed(4))
    find = ("find", video, "a plain red screen", "--json")
    first = cli(*find, "--first").json
    assert first["stopped_early"] and len(list(home.rglob("0000??.npz"))) <= 4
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
