"""Clips whose packets are copied."""

from dataclasses import replace
from functools import partial

import av
import pytest

from tests.exports.readers import exporter, heard
from tests.videos import (
    as_sony,
    beep,
    frame_number,
    join_files,
    numbered_frame,
    read_frames,
    write_frames,
    write_recording,
)
from vidwhen import VidwhenError, VidwhenWarning
from vidwhen.exports import write
from vidwhen.media.device import tags_of


def copied(video, start, end):
    (clip,) = exporter((video, start, end), copy=True).write_clips(video.parent / "clips")
    return clip


def shown(path):
    """When each numbered frame is shown."""
    with av.open(str(path)) as file:
        return {frame_number(f.to_ndarray(format="rgb24")): f.time for f in file.decode(video=0)}


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize(
    ("ending", "codec", "offset"),
    [(".ts", "libx264", 0), (".ts", "libx264", 500), (".mpg", "mpeg2video", 0)],
)
def test_a_clip_from_joined_recordings_is_the_moment(tmp_path, ending, codec, offset, copy):
    """The first one's sound stops early, so sound cannot simply run on."""
    part = partial(write_recording, codec=codec, sound_codec="mp2")
    first = part(tmp_path / f"1{ending}", range(100), [[beep(2, 0, 0)]])
    late = {"output_ts_offset": str(offset)}
    second = part(tmp_path / f"2{ending}", range(100, 200), [[beep(4, 1.6, 2)]], container=late)
    video = join_files(tmp_path / f"joined{ending}", first, second)
    (clip,) = exporter((video, 5.2, 6.4), copy=copy).write_clips(tmp_path / "clips")
    times = shown(clip)
    assert set(range(130, 160)) <= set(times) <= set(range(120, 164))
    assert heard(clip)[0] == pytest.approx(times[140], abs=0.03)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.h264", "libx264", {}),
        ("a.m2v", "mpeg2video", {"bf": "2"}),
        ("a.avi", "libx264", {}),
        ("a.avi", "mpeg4", {"bf": "2"}),
        ("a.avi", "mpeg4", {}),
        ("a.mp4", "libx264", {"x264-params": "open-gop=1:b-adapt=0"}),
    ],
)
def test_frames_keep_their_order_and_pace_with_no_times_or_reordered_ones(
    tmp_path, name, codec, options
):
    times = shown(copied(write_recording(tmp_path / name, codec=codec, options=options), 2.32, 3))
    assert list(times) == sorted(times) and min(times) >= 40
    assert [times[n] - times[58] for n in range(58, 75)] == pytest.approx(
        [n / 25 for n in range(17)], abs=2e-3
    )


@pytest.mark.filterwarnings("ignore:.*snapped")
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_frame_that_is_held_on_screen_is_the_clip(tmp_path, name):
    frames = [(time, numbered_frame(n)) for n, time in enumerate((0, 0.1, 0.2, 60, 60.1))]
    clip = copied(write_frames(tmp_path / name, frames, options={"bf": "0"}), 20, 25)
    assert frame_number(read_frames(clip)[-1]) == 2
    with av.open(str(clip)) as file:
        assert file.duration / av.time_base == pytest.approx(5 if name == "a.mp4" else 5.2, abs=0.1)


@pytest.mark.parametrize("name", ["IMG_0001.MOV", "a.m4v"])
def test_a_copy_keeps_tracks_tags_timecode_and_dates(tmp_path, name):
    def setup(file):
        for video in file.streams.video:
            video.codec_context.codec_tag = "hvc1"
        file.streams.audio[1].metadata["language"] = "fra"

    tags = {"creation_time": "2020-01-02T03:04:05.000000Z", "com.apple.quicktime.model": "iPhone"}
    video = write_recording(
        tmp_path / name,
        range(50),
        [[beep(2, 0, 0)], [beep(2, 1.2, 1.5)]],
        codec="libx265",
        sound_codec="aac",
        lenses=2,
        form="mov",
        options={"preset": "ultrafast", "x265-params": "log-level=none:keyint=20:pools=none"},
        container={"movflags": "use_metadata_tags"},
        tags=tags | {"timecode": "10:00:00:00"},
        setup=setup,
    )
    clip = copied(video, 1, 1.8)
    with av.open(str(clip)) as file:
        assert [stream.codec_context.codec_tag for stream in file.streams.video] == ["hvc1"] * 2
        assert [stream.language for stream in file.streams.audio][1] == "fra"
        assert file.streams.video[0].metadata["timecode"] == "10:00:01:00"
        assert tags.items() <= tags_of(file).items()
    assert min(shown(clip)) == 25 and heard(clip, 1) == pytest.approx((0.2, 0.5), abs=0.02)


def test_cameras_own_pcm_is_kept_and_a_track_that_is_not_is_named(tmp_path):
    sounds, tags = [[beep(4, 2, 3)] * 2], {"timecode": "10:00:00:12"}
    sony = write_recording(
        tmp_path / "C0001.MP4", sounds=sounds, sound_codec="pcm_s16be", form="mov", tags=tags
    )
    with pytest.warns(VidwhenWarning, match="left out: 1 of data"):
        clip = copied(as_sony(sony), 1.6, 3)
    with av.open(str(clip)) as file:
        assert (clip.suffix, file.streams.audio[0].codec_context.codec_tag) == (".mov", "twos")
        assert file.streams.video[0].metadata["timecode"] == "10:00:02:02"
    settings = {"form": "mpegts", "container": {"mpegts_m2ts_mode": "1"}}
    avchd = write_recording(
        tmp_path / "00001.MTS", sounds=sounds, sound_codec="pcm_bluray", **settings
    )
    assert heard(copied(avchd, 1.6, 3.2)) == pytest.approx((0.4, 1.4), abs=0.01)


def test_a_recorders_clip_keeps_its_place_in_the_day(tmp_path):
    tags, bext = {"time_reference": str(36_000 * 48_000)}, {"write_bext": "1"}
    take = write_recording(
        tmp_path / "a.wav", sounds=[[beep(4, 2, 3)]], lenses=0, tags=tags, container=bext
    )
    clip = copied(take, 1.5, 3.5)
    with av.open(str(clip)) as file:
        begins = int(file.metadata["time_reference"]) / 48_000
    assert begins + heard(clip)[0] == pytest.approx(36_002, abs=1e-3)


def test_a_copy_of_the_wrong_frames_is_not_kept(tmp_path, monkeypatch):
    copy = write.copy_packets
    monkeypatch.setattr(
        write, "copy_packets", lambda cut, *rest: copy(replace(cut, first=cut.first + 1), *rest)
    )
    with pytest.raises(VidwhenError, match=r"not kept, because it does not show.*--copy"):
        copied(write_recording(tmp_path / "a.mp4"), 1, 2)
    assert not list((tmp_path / "clips").iterdir())
