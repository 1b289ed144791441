"""Files whose streams are not one timed packet a frame, under one header, ending together."""

from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.exports.readers import exporter, heard
from tests.media.field_coded import write_fields
from tests.media.test_skimming import chunks_of, fixed
from tests.videos import (
    BLUE,
    RED,
    add_tracks,
    beep,
    card,
    frame_number,
    read_frames,
    write_cards,
    write_frames,
    write_recording,
    write_video,
)
from vidwhen import VidwhenWarning
from vidwhen.media import clock, fields, skim
from vidwhen.media.container import open_media
from vidwhen.media.decode import decode_from
from vidwhen.media.probe import probe
from vidwhen.media.sound import read_sound
from vidwhen.media.stills import frame_at

FILLER_KEY = bytes.fromhex("060e2b34010101020301021001000000")

pytestmark = pytest.mark.filterwarnings("error::vidwhen.VidwhenWarning")


@pytest.fixture(params=["skimmed", "whole"])
def either_way(request, monkeypatch):
    if request.param == "skimmed":
        monkeypatch.setattr(skim, "_HEAVY_PIXELS_A_SECOND", 0)


def clip_of(video, start, end, copy=True):
    (clip,) = exporter((video, start, end), copy=copy).write_clips(video.parent / f"clips-{copy}")
    return clip


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "aac"), ("a.mkv", "pcm_s16le"), ("a.ts", "mp2"), ("a.avi", "pcm_s16le")],
)
def test_the_last_frame_stays_while_any_sound_goes_on(tmp_path, either_way, name, codec):
    sounds = [[beep(1, 0, 0)], [beep(13, 12, 12.5)]]
    video = write_recording(tmp_path / name, range(25), sounds, sound_codec=codec)
    assert probe(video).duration == pytest.approx(13, abs=0.1)
    (chunk,) = chunks_of(video)
    assert chunk.edges[-1] == probe(video).duration and not chunk.damage
    assert probe(video).promised_duration is None


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize("name", ["a.mov", "a.mkv"])
def test_what_is_heard_after_the_last_frame_can_be_exported(tmp_path, name, copy):
    video = write_recording(tmp_path / name, range(25), [[beep(6, 4.4, 4.8)]])
    clip = clip_of(video, 4, 5, copy)
    assert frame_number(read_frames(clip)[-1]) == 24
    assert probe(clip).duration - heard(clip)[0] == pytest.approx(0.6, abs=0.06)


@pytest.mark.parametrize(("start", "sound", "duration"), [(1, 2.1, 2), (65, 2, 70)])
def test_only_a_stream_with_more_to_say_adds_time(tmp_path, either_way, start, sound, duration):
    """Not the padding of sound, nor a subtitle that overhangs the end."""
    subtitles = tmp_path / "a.srt"
    subtitles.write_text(f"1\n00:{start // 60:02}:{start % 60:02},000 --> 00:01:10,000\nHello\n")
    picture = write_cards(tmp_path / "a.mp4", 2, [(1, 2, RED)])
    video = add_tracks(picture, tmp_path / "b.mkv", np.zeros(int(sound * 16_000)), subtitles)
    last = chunks_of(video)[-1]
    assert probe(video).duration == last.edges[-1] == pytest.approx(duration) and not last.damage
    assert np.allclose(last.pictures[-1], RED, atol=12)


def test_sound_before_the_first_frame_is_not_left_out_in_silence(tmp_path):
    picture = write_frames(tmp_path / "a.mkv", [(5, card(RED)), (5.1, card(RED))])
    video = add_tracks(picture, tmp_path / "b.mkv", np.zeros(6 * 16_000))
    with pytest.warns(VidwhenWarning, match="the 5 s of sound before"):
        list(read_sound(video, probe(video).origin, 0, 16_000))


def luma(frame):
    return np.unique(frame.to_ndarray()[:32]).tolist()


@pytest.mark.parametrize("times_each_field", [False, True])
def test_field_coded_video_is_skimmed_and_copied(tmp_path, monkeypatch, times_each_field):
    video = write_fields(tmp_path / "a.ts", 30, times_each_field)
    info = probe(video)
    assert info.duration == pytest.approx(6)
    with decode_from(video, info.origin, 0, skim.key_frames_apart(2)) as (_, frames):
        assert [luma(shown.frame) for shown in frames] == [[20], [70], [120]]

    monkeypatch.setattr(skim, "_HEAVY_PIXELS_A_SECOND", 0)
    monkeypatch.setattr(skim._Skimmer, "_straight_through", None)
    (chunk,) = chunks_of(video)
    assert chunk.edges[-1] == pytest.approx(6) and not chunk.damage

    with av.open(str(clip_of(video, 2, 3))) as clip:
        assert [luma(frame) for frame in clip.decode(video=0)] == [[n] for n in range(70, 95)]


@pytest.mark.parametrize("name", ["a.ts", "a.mp4"])
def test_interlaced_frames_are_not_taken_for_fields(tmp_path, name):
    options = {"x264-params": "interlaced=1:cqm=jvt"}
    video = write_recording(tmp_path / name, range(30), options=options)
    with open_media(video) as container:
        assert len(list(clock.demux(container, container.streams.video[0]))) == 30


@given(st.sampled_from([b"", b"\1\0\0\0\xff\xe1\0\0"]), st.binary(), st.binary())
def test_any_bytes_are_a_field_or_not(form, sequence, unit):
    packet = av.Packet(b"\0\0\0\1\x65" + unit)
    packet.is_keyframe = True
    field = fields._Headers((form or b"\0\0\1") + b"\x67" + sequence).field_of(packet)
    assert field is None or 0 <= field.frame_number < 1 << 16


def joined(folder, size):
    """Red for 6 s and then blue, from an encoder with other settings."""
    first = write_video(folder / "1.mp4", 6, lambda _: card(RED), options=fixed(10, ":cabac=0"))
    second = write_video(folder / "2.mp4", 6, lambda _: card(BLUE, size), options=fixed(10))
    with av.open(str(folder / "a.mp4"), "w") as file:
        stream = None
        for number, part in enumerate((first, second)):
            with av.open(str(part)) as source:
                video = source.streams.video[0]
                stream = stream or file.add_stream_from_template(video)
                for place, packet in enumerate(p for p in source.demux() if p.size):
                    clock.shift_packet(packet, number * int(Fraction(6) / video.time_base))
                    if number and not place:
                        clock.attach_header(packet, video.codec_context.extradata)
                    packet.stream = stream
                    file.mux(packet)
    return folder / "a.mp4"


@pytest.mark.parametrize("cores", ["1", "4"])
def test_a_joined_mp4_is_whole_on_any_number_of_cores(tmp_path, either_way, monkeypatch, cores):
    monkeypatch.setenv("VIDWHEN_CORES", cores)
    (chunk,) = chunks_of(joined(tmp_path, (64, 48)))
    assert chunk.edges == pytest.approx([0, 6, 12]) and not chunk.damage
    assert np.allclose([p.mean(axis=(0, 1)) for p in chunk.pictures], [RED, BLUE], atol=12)


@pytest.mark.parametrize("size", [(64, 48), (96, 64)])
def test_any_part_of_a_joined_mp4_can_be_copied(tmp_path, size):
    video = joined(tmp_path, size)
    for start, colours in ((1.5, [RED, RED]), (5.5, [RED, BLUE]), (9.5, [BLUE, BLUE])):
        frames = read_frames(clip := clip_of(video, start, start + 1))
        assert np.allclose([frames[0][0, 0], frames[-1][0, 0]], colours, atol=12)
        with av.open(str(clip)) as file:
            assert file.streams.video[0].width == (size[0] if start > 6 else 64)
        clip.unlink()


@pytest.mark.parametrize("indexed", [True, False])
def test_mxf_is_sought_only_by_its_index(tmp_path, indexed):
    settings = {"codec": "mpeg2video", "options": {"g": "12", "bf": "2" if indexed else "0"}}
    video = write_recording(tmp_path / "a.mxf", range(250), [[beep(10, 8.4, 8.8)]], **settings)
    if not indexed:
        video.write_bytes(video.read_bytes().replace(clock._MXF_INDEX_KEY, FILLER_KEY))
    with open_media(video) as container:
        assert clock.is_indexed(container) == indexed
    info = probe(video)
    assert info.duration == pytest.approx(10)
    with decode_from(video, info.origin, 0) as (_, frames):
        assert [frame_number(f.frame.to_ndarray(format="rgb24")) for f in frames] == [*range(250)]
    for number in range(190, 203):
        shown = frame_at(video, info.origin, (number + 0.5) / 25)
        assert frame_number(shown.frame.to_ndarray(format="rgb24")) == number
    if indexed:
        assert heard(clip_of(video, 8, 9, copy=False))[0] == pytest.approx(0.4, abs=0.03)
