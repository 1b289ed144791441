"""A recording's start, from its name, its folders and its stamps."""

from pathlib import Path

import pytest

from vidwhen.core.start import Start
from vidwhen.media.time_of_day import Stamps, choose_start

LATE = "2026-03-01T22:30:15"


def start_of(path, written=None, device=None, seconds=60):
    stamps = (text and Start(text, "metadata") for text in (device, written))
    return choose_start(Path("/footage", path), Stamps(*stamps, seconds))


@pytest.mark.parametrize(
    "stem",
    [
        "VID_20260301_223015123",
        "2026-03-01 22-30-15",
        "WhatsApp Video 2026-03-01 at 10.30.15 PM (1)",
        "WhatsApp Video 2026-03-01 at 22.30.15_4f2a91bc",
        "Screen Recording 2026-03-01 at 10.30.15\u202fPM",
        "Screen Recording 2026-03-01 223015",
        "Bildschirmaufnahme 2026-03-01 um 22.30.15",
        "Grabación de pantalla 2026-03-01 a la(s) 10.30.15\xa0p.\xa0m.",
        "屏幕录制2026-03-01 下午10.30.15",
        "화면 기록 2026-03-01 오후 10.30.15",
        "2026年3月1日 22時30分15秒",
        "ScreenRecording_03-01-2026 22-30-15_1",
        "video_12@01-03-2026_22-30-15",
        "WIN_20260301_22_30_15_Pro",
        "Game 2026.03.01 - 22.30.15.02.DVR",
        "signal-2026-03-01-22-30-15-123",
        "signal-2026-03-01-223015",
        "2026_0301_223015_001F",
        "NO20260301-223015-000123F",
        "cam-20260301-223015-0500",
        "REC_2026_03_01_22_30_15_F",
        "RecM01_20260301_223015_223115_6D28808_1A468F9",
        "192.168.1.64_01_20260301223015123",
        "NVR_ch1_main_20260301223015_20260301223115",
        "DJI_20260301223015_0001_D",
        "2026-03-01_22-30-15-front",
        "vlc-record-2026-03-01-22h30m15s-gate",
        "1 March 2026 at 10.30.15 pm",
        "Yard Mar 1, 2026 22-30-15",
        "2026-06-15 copy of VID_20260301_223015",
        "20260301_223015_amsterdam",
    ],
)
def test_names_on_the_cameras_clock(stem):
    assert start_of(f"{stem}.mp4") == Start(LATE, "name")


@pytest.mark.parametrize(
    ("stem", "text"),
    [
        ("a 2026-03-01 at 12.05.00 AM", "2026-03-01T00:05:00"),
        ("a 2026-03-01 at 12.05.00 PM", "2026-03-01T12:05:00"),
        ("a 2026-03-01 at 9.30.15", "2026-03-01T09:30:15"),
        ("Door 3-25-2026, 9.30.15pm - 3-25-2026, 9.31.00pm", "2026-03-25T21:30:15"),
        ("25.03.2026 21.30.15", "2026-03-25T21:30:15"),
        ("Ring_FrontDoor_20260301_2230", "2026-03-01T22:30:00"),
        ("gate 2026-03-01 22-30", "2026-03-01T22:30:00"),
        ("cam_20260301T223015Z", f"{LATE}Z"),
        ("Cam.20260301_223015Z", f"{LATE}Z"),
        ("PXL_20260301_223015123.TS", f"{LATE}Z"),
        ("GMT20260301-223015_Recording_1920x1080", f"{LATE}Z"),
        ("Meeting-20260301_223015UTC-Meeting Recording", f"{LATE}Z"),
        ("2026-03-01T22-30-15+00-00", f"{LATE}Z"),
        ("2026-03-01T22:30:15-05:00", f"{LATE}-05:00"),
        ("20260301T223015+0530", f"{LATE}+05:30"),
        ("abc-defg-hij (2026-03-01 22_30 GMT+1)", "2026-03-01T22:30:00+01:00"),
        ("1772404215000", f"{LATE}Z"),
        ("yard-1772404215.123456-ab12cd", f"{LATE}Z"),
        ("VID-20260301-WA0001", "2026-03-01"),
        ("20260301_0001", "2026-03-01"),
        ("2026-03-01 scene 4-12", "2026-03-01"),
        ("03-04-2026 14-30-05", None),
        ("260301_223015_001_FH", None),
        ("2026-03-01 to 2026-03-09", None),
        ("Snapchat-1772404215", None),
        ("a20260301fe3b4c9d0a17e55", None),
        ("C0001", None),
        ("20261301_223015", None),
    ],
)
def test_zones_half_days_and_doubts_in_names(stem, text):
    assert start_of(f"{stem}.mp4") == (text and Start(text, "name"))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("recordings/2026-03-01/22/yard/30.15.mp4", f"{LATE}Z"),
        ("recordings/2026-03/01/22/yard/30.15.mp4", LATE),
        ("Camera1/2026-03-01/22-30-15.mp4", LATE),
        ("2026/03/01/223015.mp4", LATE),
        ("2026-03-01/10.30.15 PM.mp4", LATE),
        ("2026-03-01/001/dav/22/22.30.15-22.31.00[M][0@0][0].dav", LATE),
        ("2026Y03M01D22H/30M15S.mp4", LATE),
        ("record/20260301/22/30.mp4", "2026-03-01T22:30:00"),
        ("2026-03-01/DCIM/C0001.MP4", "2026-03-01"),
        ("2026-03-01/000012.mp4", "2026-03-01"),
        ("2026-03-01 Rome/C0001.MP4", None),
    ],
)
def test_folders(path, text):
    assert start_of(path) == (text and Start(text, "folder"))


@pytest.mark.parametrize(
    ("path", "written", "text", "source"),
    [
        ("20260301_223015.mp4", "2026-06-15T19:30:00Z", LATE, "name"),  # converted
        ("20260301_223015.mp4", f"{LATE}Z", LATE, "name"),  # local time, called UTC
        ("20260301_223015.mp4", "2026-03-01T22:31:15Z", LATE, "name"),  # the same, at its end
        ("20260301_223015.mp4", "2026-03-01T13:30:17Z", f"{LATE}+09:00", "name"),
        ("VID-20260301-WA0001.mp4", "2026-06-15T12:00:00Z", "2026-03-01", "name"),
        ("VID-20260301-WA0001.mp4", "2026-03-01T12:00:00Z", "2026-03-01T12:00:00Z", "metadata"),
        ("01-03-2026 22-30-15.mp4", f"{LATE}Z", LATE, "name"),
        ("260301_223015.mp4", f"{LATE}Z", LATE, "name"),
        ("2026-06-15/C0001.mp4", f"{LATE}Z", f"{LATE}Z", "metadata"),
        ("2026-03-01/22-30-15.mp4", "2026-06-15T19:30:00Z", LATE, "folder"),
    ],
)
def test_when_sources_disagree(path, written, text, source):
    assert start_of(path, written) == Start(text, source)


def test_a_devices_note_comes_first_and_a_conversion_settles_no_doubt():
    noted = "2026-02-27T08:00:00+01:00"
    assert start_of("20260301_223015.mov", f"{LATE}Z", noted) == Start(noted, "metadata")
    assert start_of("03-04-2026 14-30-05.mp4", "2026-06-15T19:30:00Z") is None
