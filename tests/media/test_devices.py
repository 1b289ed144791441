"""Start timecodes, times of recording and extra streams, as each kind of device leaves them."""

import time
from datetime import datetime
from fractions import Fraction

import av
import pytest

import vidwhen
from tests.videos import (
    BLUE,
    GREY,
    RED,
    as_sony,
    beep,
    card,
    join_files,
    write_frames,
    write_recording,
)
from vidwhen.encoders.load import load_encoder
from vidwhen.media.filters import filter_chain, is_lower_field_first
from vidwhen.media.probe import probe_recording
from vidwhen.media.recorded import read_stamps
from vidwhen.media.source import read_source
from vidwhen.media.time_of_day import choose_start
from vidwhen.media.timecode import format_timecode

NTSC = Fraction(30000, 1001)
ANY_TAGS = {"movflags": "use_metadata_tags"}


def start_of(path):
    source = read_source(path)
    return format_timecode(source.first_frame, source.rate, source.drop_frame)


def recorded_at(path):
    start = choose_start(path, read_stamps(path))
    return start and at(start.text)


def at(text):
    return datetime.fromisoformat(text).timestamp()


def short(path, **settings):
    return write_recording(path, range(3), **settings)


def patch_counter(path, flags=None, frames=None, counter=None):
    """Rewrites a QuickTime timecode track. `frames` are those that it counts in a second."""
    data = bytearray(path.read_bytes())
    entry = data.index(b"tmcd", data.rindex(b"stsd"))
    if flags is not None:
        data[entry + 19] = flags
    if frames is not None:
        scale = int.from_bytes(data[entry + 20 : entry + 24])
        data[entry + 24 : entry + 29] = (scale // frames).to_bytes(4) + bytes([frames])
    if counter is not None:
        with av.open(str(path)) as file:
            place = file.streams.data[0].index_entries[0].pos
        data[place : place + 4] = counter.to_bytes(4)
    path.write_bytes(data)
    return path


def test_a_timecode_track_is_read_as_it_counts(tmp_path):
    def movie(name, rate):
        return short(tmp_path / name, rate=rate, tags={"timecode": "10:00:00:12"})

    assert (
        start_of(patch_counter(movie("half.mov", 50), frames=25, counter=900_020)) == "10:00:00:40"
    )
    assert start_of(patch_counter(movie("24.mov", 24), flags=1)) == "10:00:00:12"
    phone = patch_counter(movie("30.mov", 30), flags=1, counter=1_078_920)
    assert (start_of(phone), read_source(phone).first_frame) == ("10:00:00;00", 1_078_920)


@pytest.mark.parametrize(
    ("rate", "ltc", "start"),
    [
        (25, None, "10:00:00:12"),
        (NTSC, None, "10:00:00;12"),
        (NTSC, "52000010", "10:00:00;12"),
        (NTSC, "12000010", "10:00:00:12"),
    ],
)
def test_sony(tmp_path, rate, ltc, start):
    path = short(tmp_path / "C0001.MP4", rate=rate, form="mov", tags={"timecode": "10:00:00:12"})
    as_sony(path, ltc, "2022-09-25T11:57:59+10:00")
    assert (start_of(path), recorded_at(path)) == (start, at("2022-09-25T01:57:59Z"))


def test_panasonic(tmp_path):
    notes = "<TimecodeType>Drop</TimecodeType><StartTimecode>00:02:39:03</StartTimecode>"
    notes += "<CreationDate>2022-03-30T08:57:56+09:00</CreationDate>"
    tags = {"com.panasonic.Semi-Pro.metadata.xml": notes}
    path = short(tmp_path / "P1.mov", rate=NTSC, tags=tags, container=ANY_TAGS)
    assert (start_of(path), recorded_at(path)) == ("00:02:39;03", at("2022-03-29T23:57:56Z"))


def test_avchd(tmp_path):
    stream = short(tmp_path / "a.h264", options={"bf": "0"}).read_bytes()
    packs = "17ee8c60f84d11d98cd60800200c9a66 4d44504d 03 1304030201 182a201407 1921183005"
    note = b"\0\0\0\1\6\5\x24" + bytes.fromhex(packs) + b"\x80"
    (path := tmp_path / "b.h264").write_bytes(note + stream)
    assert (start_of(path), recorded_at(path)) == ("01:02:03:04", at("2014-07-21T18:30:05-05:00"))


def test_dv(tmp_path):
    tags = {"timecode": "01:02:03:04", "creation_time": "1999-12-31T23:58:07Z"}
    path = short(
        tmp_path / "a.dv", codec="dvvideo", picture=lambda _: card(GREY, (720, 576)), tags=tags
    )
    assert (start_of(path), recorded_at(path)) == ("01:02:03:04", at("1999-12-31T23:58:07"))
    assert (
        probe_recording(path).frame_rate == 25 and read_source(path).raster.first_field == "lower"
    )


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_field_order_is_read_from_the_frame(order):
    frame = av.VideoFrame(64, 48, "yuv420p")
    (graph := filter_chain(frame, [("setfield", order)])).vpush(frame)
    assert is_lower_field_first(graph.vpull()) == (order == "bff")


def test_a_sound_recorder(tmp_path):
    tags = {
        "time_reference": str(3600 * 48_048),
        "origination_date": "2024:05:01",
        "origination_time": "10-30-00",
    }
    path = short(
        tmp_path / "a.wav",
        sounds=[[beep(1, 0, 1)]],
        lenses=0,
        tags=tags,
        container={"write_bext": "1"},
    )
    notes = b"<BWFXML><SPEED><TIMECODE_RATE>24000/1001</TIMECODE_RATE></SPEED></BWFXML> "
    path.write_bytes(path.read_bytes() + b"iXML" + len(notes).to_bytes(4, "little") + notes)
    assert (start_of(path), recorded_at(path)) == ("01:00:00:00", at("2024-05-01T10:30:00"))


STAMP = {"creation_time": "2023-05-09T11:48:30Z"}


@pytest.mark.parametrize(
    ("name", "tags", "moment"),
    [
        ("20200101_000000.mp4", STAMP, "2020-01-01T00:00:00"),
        (
            "a.mov",
            STAMP | {"com.apple.quicktime.creationdate": "2021-01-02T12:41:46+0100"},
            "2021-01-02T11:41:46Z",
        ),
        ("a.mp4", STAMP | {"com.android.version": "14"}, "2023-05-09T11:48:29.88Z"),
        ("a.mxf", STAMP, "2023-05-09T11:48:30Z"),
        ("a.avi", {"date": "2005-08-17"}, "2005-08-17"),
        ("2024-05-01 10-15-00.mkv", {}, "2024-05-01T10:15:00"),
        (
            "VID_20240501_101500123.mp4",
            {"creation_time": "1970-01-01T00:00:09Z"},
            "2024-05-01T10:15:00",
        ),
        ("VID-20240501-WA0001.mp4", {}, "2024-05-01"),
        ("1920108012.mp4", {"date": "2005"}, None),
        ("20241399.mp4", {}, None),
    ],
)
def test_the_time_of_recording(tmp_path, name, tags, moment):
    container = ANY_TAGS if any("." in tag for tag in tags) else None
    path = short(tmp_path / name, codec="mpeg2video", tags=tags, container=container)
    assert recorded_at(path) == (moment and pytest.approx(at(moment), abs=0.01))


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a way to change the time zone")
@pytest.mark.parametrize(("timecode", "zone"), [("11:48:30:00", ""), ("20:48:30:00", "Z")])
def test_a_gopro_writes_local_time_unless_its_timecode_says_otherwise(
    tmp_path, monkeypatch, timecode, zone
):
    def setup(file):
        file.streams[0].metadata["handler_name"] = "GoPro AVC"

    path = short(tmp_path / "GH010001.MP4", tags=STAMP | {"timecode": timecode}, setup=setup)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        found, wanted = recorded_at(path), at(f"2023-05-09T11:48:30{zone}")
    time.tzset()
    assert found == wanted


def test_joined_sound_is_as_long_as_its_parts(tmp_path):
    part = short(tmp_path / "1.ts", sounds=[[beep(2, 0, 1)]], lenses=0, sound_codec="mp2")
    assert probe_recording(join_files(tmp_path / "a.ts", part, part)).duration == pytest.approx(
        4, abs=0.1
    )


def test_a_second_picture_stream_is_named_by_each_search_and_by_indexing(tmp_path, tiny):
    path = short(tmp_path / "GS010001.360", lenses=2, form="mp4")
    library = vidwhen.Library(tmp_path / "library")
    for work in [lambda: vidwhen.find(path, "a goat")] * 2 + [lambda: library.index(path)]:
        with pytest.warns(vidwhen.VidwhenWarning, match="2 picture streams.*Stream 1 was left out"):
            work()


def test_a_frame_that_is_held_for_minutes_is_neither_damage_nor_work(tmp_path, tiny, monkeypatch):
    frames = [(0, card(RED)), (1, card(GREY)), (590, card(BLUE))]
    path = write_frames(tmp_path / "a.mkv", frames, 1, "mjpeg")
    kind, seen = type(load_encoder(None)), []
    embed = kind.embed_frame

    def counted(self, picture, *rest):
        seen.append(picture)
        return embed(self, picture, *rest)

    monkeypatch.setattr(kind, "embed_frame", counted)
    assert vidwhen.find(path, "a blue screen") and 3 <= len(seen) <= 5  # and not one a minute
