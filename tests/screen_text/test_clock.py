from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from tests.videos import write_video
from vidwhen import VidwhenError, VidwhenWarning
from vidwhen.media.probe import probe_recording
from vidwhen.screen_text.clock import read_clock, start_by
from vidwhen.screen_text.timestamps import parse_timestamp

EVENING, MARCH = datetime(2024, 5, 17, 18, 31, 7), datetime(2024, 3, 4, 23, 59, 50)


def start_of(form, start=EVENING, last=20, order=None, pace=1.0, spoilt=()):
    def clock(second):
        shown = start + timedelta(seconds=second * pace + 3600 * (second in spoilt))
        return parse_timestamp(shown.strftime(form))

    return start_by(Path("a.mp4"), clock, last, order)


@pytest.mark.parametrize(
    "text",
    [
        "2024-05-17 18:31:07",
        "2024-05-1718:31:07",
        "2O24 / O5 / l7 18 : 31 : O7",
        "05-17-2024 Fri 18:31:07 Camera 01",
        "17/05/2024 06:31:07 pm FRI",
        "17.05.2024 18:31:07.250",
        "BUSHNELL 72°F 22°C 05/17/24 6:31:07PM CAM1",
        "29.91 inHg - 22 C 05/17/2024 06:31:07 P.M. 0042",
        "PM 6:31:07 MAY. 17 2024",
        "Friday, May 17th, 2024 6:31:07 PM",
        "17-MAY-24 18:31:07",
        "18:31:07 2024/5/17 63km/h",
        "20240517 18:31:07",
        "2024-05-17T18:31:07",
        "2024年05月17日 星期五 下午 06:31:07",
    ],
)
def test_a_stamp_as_cameras_write_it(text):
    assert set(parse_timestamp(text).instants.values()) == {EVENING}


def test_midnight_noon_and_zones():
    def instant(time):
        return parse_timestamp(f"2024-05-17 {time}").instants["ymd"]

    assert [instant(f"12:05:00 {half}").hour for half in ("AM", "PM")] == [0, 12]
    assert instant("18:31:07 UTC").tzinfo == UTC and instant("18:31:07 -5°C").tzinfo is None
    assert instant("18:31:07 -04:00").tzinfo == timezone(timedelta(hours=-4))
    assert parse_timestamp("00:12:30") is parse_timestamp("2024-05-17") is None


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2025, 1, 1)),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%d %b %Y %I:%M:%S %p", "%Y/%m/%d %I:%M %p"]),
    st.integers(61, 100_000),
)
def test_the_start_is_found_to_the_second(start, form, last):
    start = start.replace(microsecond=0)
    assert start_of(form, start, last) == start


def test_the_order_of_day_and_month_is_never_guessed():
    form = "%d/%m/%Y %H:%M:%S"
    with pytest.raises(VidwhenError, match=r"ambiguous.*4 March 2024 or 3 April 2024.*screen:dmy"):
        start_of(form, MARCH, last=5)
    assert start_of(form, MARCH, last=5, order="dmy") == MARCH
    assert start_of(f"{form} %a", MARCH, last=5) == MARCH
    assert start_of(form, MARCH, last=60) == MARCH  # the day turns at midnight


@pytest.mark.parametrize("pace", [0, 0.5, 1.2, 30])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M"])
def test_a_clock_that_does_not_keep_the_videos_pace_is_refused(form, pace):
    with pytest.raises(VidwhenError, match=r"does not advance|no running clock"):
        start_of(form, last=900, pace=pace)


@pytest.mark.parametrize("second", [0, 2, 10, 20])
def test_one_wrong_reading_or_a_little_drift_changes_nothing(second):
    assert start_of("%Y-%m-%d %H:%M:%S", spoilt=[second]) == EVENING
    assert start_of("%Y-%m-%d %H:%M:%S", last=3600, pace=1.002) == EVENING


def test_a_minute_that_never_turns_is_said_to_be_rough():
    with pytest.warns(VidwhenWarning, match="only to 20 s"):
        assert abs(start_of("%Y-%m-%d %H:%M") - EVENING) <= timedelta(seconds=20)


def test_with_the_real_reader(tmp_path):
    pytest.importorskip("rapidocr")

    def read(name, *forms):
        def picture_at(time):
            draw = ImageDraw.Draw(image := Image.new("RGB", (640, 120), (50, 70, 40)))
            for row, form in enumerate(forms):
                text = (EVENING + timedelta(seconds=time)).strftime(form)
                draw.text((380, 60 + 24 * row), text, "white", ImageFont.load_default(18))
            return np.asarray(image)

        path = write_video(tmp_path / name, 3, picture_at, rate=2)
        return read_clock(path, probe_recording(path))

    assert read("a.mp4", "%m/%d/%Y %a", "%I:%M:%S %p") == EVENING
    with pytest.raises(VidwhenError, match=r"b\.mp4: its picture has no legible clock"):
        read("b.mp4", "Camera 1")
