import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

from tests.exports.readers import exporter, heard
from tests.videos import (
    BLUE,
    RED,
    add_tracks,
    beep,
    card,
    frame_number,
    join_files,
    numbered_frame,
    read_frames,
    tone,
    write_cards,
    write_recording,
    write_video,
)
from vidwhen import VidwhenError
from vidwhen.exports import write
from vidwhen.media.probe import probe, probe_recording
from vidwhen.media.source import read_source
from vidwhen.media.stills import still_at
from vidwhen.media.tracks import heard_together

FILM = Fraction(24000, 1001)


def numbered(path, **settings):
    return write_video(path, 10, lambda time: numbered_frame(round(time * FILM)), FILM, **settings)


@pytest.mark.filterwarnings("ignore:.*snapped")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("a.mkv", {}),
        ("a.avi", {"options": {"g": "250"}}),
        ("a.ts", {"container": {"output_ts_offset": "10"}}),
    ],
)
def test_a_clip_and_a_thumbnail_hold_exactly_the_frames_asked_for(tmp_path, name, settings):
    video = numbered(tmp_path / name, **settings)
    span = [round(float(frame / FILM), 6) for frame in (101, 158)]
    (clip,) = exporter((video, *span)).write_clips(tmp_path / "clips")
    assert list(map(frame_number, read_frames(clip))) == list(range(101, 158))
    assert probe(clip).duration == pytest.approx(float(57 / FILM), abs=1e-3)
    assert frame_number(still_at(video, probe(video), 200.5 / FILM, 48)) == 200


@pytest.mark.parametrize("copy", [False, True])
def test_sound_stays_in_step(tmp_path, copy):
    silent = numbered(tmp_path / "silent.mp4", options={"g": "48"})
    video = add_tracks(silent, tmp_path / "a.mp4", tone(10, 5.505, 6.505))
    (clip,) = exporter((video, 5.005, 7.007), copy=copy).write_clips(tmp_path / "clips")
    assert heard(clip) == pytest.approx((0.5, 1.5), abs=0.02)
    assert list(map(frame_number, read_frames(clip)))[:48] == list(range(120, 168))


@pytest.mark.filterwarnings("ignore::vidwhen.VidwhenWarning")
def test_every_awkward_container_gives_an_upright_clip(data, tmp_path):
    for video in sorted((data / "containers").glob("*")):
        if video.suffix in (".csv", ".md", ".txt"):
            continue
        info = probe_recording(video)
        start, end = info.duration / 4, min(info.duration / 4 + 0.5, info.duration)
        for copy in (False, True):
            (clip,) = exporter((video, start, end), copy=copy).write_clips(
                tmp_path / f"{video.name}{copy}"
            )
            own = probe_recording(clip)
            assert own.width == pytest.approx(info.width, abs=1), clip
            assert own.height == pytest.approx(info.height, abs=1), clip
            if info.has_picture and not copy:
                first = still_at(clip, own, 0, 64).astype(int)
                assert np.abs(first - still_at(video, info, start + 0.01, 64)).mean() < 12, video


def test_a_supercut_joins_other_shapes_rates_and_sound_alone(tmp_path):
    red = write_cards(tmp_path / "red.mp4", 4, [], RED, rate=25)
    tall = write_video(tmp_path / "tall.mp4", 4, lambda _: card(BLUE, (24, 48)), rate=10)
    memo = add_tracks(None, tmp_path / "memo.wav", tone(4, 1, 2))
    exporter((red, 1, 2), (tall, 0, 2), (memo, 0.52, 3)).write_file(tmp_path / "all.mp4")
    frames = np.array(read_frames(tmp_path / "all.mp4"), int)
    assert frames.shape == (25 + 50 + 62, 48, 64, 3)
    assert np.abs(frames[:25] - RED).max() < 12
    assert np.abs(frames[25:75, :, 32] - BLUE).max() < 12 and frames[25:75, :, 4].max() < 12
    assert heard(tmp_path / "all.mp4") == pytest.approx((3.48, 4.48), abs=0.02)


def test_a_shape_survives_a_change_of_size_or_of_pixel_shape(tmp_path):
    def part(name, size, aspect=1):
        def setup(file):
            file.streams[0].codec_context.sample_aspect_ratio = Fraction(aspect)

        return write_recording(
            tmp_path / name, range(25), picture=lambda _: card(RED, size), setup=setup
        )

    parts = part("1.ts", (64, 48)), part("2.ts", (24, 48)), part("3.ts", (24, 48), 2)
    video = join_files(tmp_path / "call.ts", *parts)
    whole, tall = exporter((video, 0, 3), (video, 1.2, 1.8)).write_clips(tmp_path / "clips")
    widths = [int((frame[24, :, 0] > 128).sum()) for frame in read_frames(whole)]
    assert widths == [64] * 25 + [24] * 25 + [48] * 25
    assert read_frames(tall)[0].shape == (48, 24, 3)
    assert still_at(video, probe(video), 1.5, 48).shape == (48, 24, 3)


def test_interlaced_video_loses_its_combing(tmp_path):
    def fields(number):  # a bar that has moved on between the two
        picture = card((0, 0, 0))
        for field in (0, 1):
            picture[field::2, 8 * number + 4 * field :][:, :6] = 255
        return picture

    def combing(path):
        return np.abs(np.diff(np.array(read_frames(path), int), axis=1)).mean()

    options = {"flags": "+ildct+ilme", "x264-params": "tff=1", "crf": "5"}
    video = write_recording(tmp_path / "a.ts", range(7), picture=fields, options=options)
    (clip,) = exporter((video, 0, 0.28)).write_clips(tmp_path / "clips")
    assert len(read_frames(clip)) == 7 and combing(clip) < combing(video) / 5


QUIET, BEEP = beep(4, 0, 0), beep(4, 2, 2.5)


@pytest.mark.parametrize(
    ("name", "sounds"),
    [
        ("a.mxf", [[QUIET], [BEEP]]),
        ("a.mov", [[QUIET, QUIET], [QUIET] * 3 + [BEEP] + [QUIET] * 2]),  # where 5.1 has its LFE
        ("a.mkv", [[QUIET] * 8 + [BEEP]]),
        ("loud.mkv", [[BEEP] * 16]),
    ],
)
def test_a_clip_carries_every_track_and_channel_without_clipping(tmp_path, name, sounds):
    video = write_recording(tmp_path / name, sounds=sounds, codec="mpeg2video")
    (clip,) = exporter((video, 1.6, 3)).write_clips(tmp_path / "clips")
    assert heard(clip) == pytest.approx((0.4, 0.9), abs=0.02)
    with av.open(str(clip)) as file:
        assert np.quantile([np.abs(f.to_ndarray()).max() for f in file.decode(audio=0)], 0.9) < 1


def test_another_language_is_a_track_of_its_own(tmp_path):
    def setup(file):
        for stream, language in zip(file.streams.audio, ("eng", "fra"), strict=True):
            stream.metadata["language"] = language

    video = write_recording(tmp_path / "a.mkv", sounds=[[beep(4, 1, 1.5)], [BEEP]], setup=setup)
    plain = write_recording(tmp_path / "b.mkv", sounds=[[BEEP]])
    exporter((video, 0, 3), (plain, 2, 3)).write_file(target := tmp_path / "all.mp4")
    assert [*heard(target, 0), *heard(target, 1)] == pytest.approx([1, 3.5, 2, 2.5], abs=0.02)
    with av.open(str(target)) as file:
        assert [stream.language for stream in file.streams.audio] == ["eng", "fra"]


def test_a_render_that_is_cut_short_is_not_kept(tmp_path, monkeypatch):
    video, render = write_recording(tmp_path / "a.mp4"), write.render
    short = exporter((video, 0, 1))
    monkeypatch.setattr(
        write, "render", lambda _, *rest: render(short._edit(short._present()), *rest)
    )
    with pytest.raises(VidwhenError, match=r"not kept, because it lasts 1.00 s and not 2.00"):
        exporter((video, 0, 2)).write_clips(tmp_path / "clips")
    assert not list((tmp_path / "clips").iterdir())


_FULL_DISK = """
import resource, sys, vidwhen
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
moment, out = vidwhen.Moment(sys.argv[1], 0, 4, 1), sys.argv[2]
for asked in ({"files": out + "/a.mkv"}, {"clips": out}, {"clips": out, "copy": True}):
    try:
        vidwhen.export(moment, **asked)
    except vidwhen.VidwhenError as error:
        print(error)
"""


def test_a_full_disk_is_named_without_a_traceback(tmp_path):
    pytest.importorskip("resource", reason="needs a limit on the size of files")
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (1, 192_000))
    video = write_recording(tmp_path / "a.mov", sounds=[noise])
    (out := tmp_path / "out").mkdir()
    command = [sys.executable, "-B", "-c", _FULL_DISK, video, out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout.count("the disk is full"), done.stderr) == (3, "")
    assert not list(out.iterdir())


def test_one_programme_in_two_codecs_is_not_mixed_with_itself(tmp_path):
    def setup(file):
        file.add_stream("flac", 48_000, layout="mono")

    video = write_recording(tmp_path / "a.mkv", range(5), [[BEEP], [BEEP]], setup=setup)
    groups = heard_together(read_source(video).tracks)
    assert [[track.index for track in group] for group in groups] == [[1, 2], [3]]


def test_a_broadcast_of_several_programmes_does_not_mix_their_sound(tmp_path):
    video = write_recording(
        tmp_path / "a.ts", sounds=[[beep(4, 1, 1.5)], [BEEP]], lenses=2, sound_codec="mp2"
    )
    (clip,) = exporter((video, 0, 3)).write_clips(tmp_path / "clips")
    assert [*heard(clip, 0), *heard(clip, 1)] == pytest.approx([1, 1.5, 2, 2.5], abs=0.03)
