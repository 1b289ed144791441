"""With the real OCR models."""

import sys
from contextlib import suppress

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import vidwhen
from tests.videos import write_video
from vidwhen.media.probe import probe_recording
from vidwhen.screen_text import reading
from vidwhen.screen_text.spelling import is_readable

pytestmark = pytest.mark.usefixtures("tiny")

CAPTIONS = {"Scene 12 take 3": (2, 6), "Scene 12 take 4": (6, 9), "Quarterly revenue": (114, 127)}


def write_captions(path, seconds=130):
    """The last caption runs on from one block of the cache into the next."""

    def picture_at(time):
        draw = ImageDraw.Draw(image := Image.new("RGB", (480, 270), (30, 60, 90)))
        draw.text((10, 8), "Channel Nine", "white", ImageFont.load_default(16))
        for text, (start, end) in CAPTIONS.items():
            if start <= time < end:
                draw.text((120, 190), text, "white", ImageFont.load_default(26))
        return np.asarray(image)

    return write_video(path, seconds, picture_at, rate=2)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_captions(tmp_path_factory.mktemp("captions") / "a.mp4")


def written(moments):
    return [m for m in moments if m.matched == "screen-text" and m.found]


def assert_captions_are_found(search):
    for text, span in CAPTIONS.items():
        (moment,) = written(search(text.lower(), all=True))
        assert (moment.start, moment.end) == pytest.approx(span, abs=0.5)
        assert moment.quote == text
    assert len(written(search("channel nine", all=True))) == 1
    assert not written(search("annual expenses", all=True))


def test_find_reads_once_and_a_library_keeps_the_text(video, cli, tmp_path):
    pytest.importorskip("rapidocr")
    assert not written(vidwhen.find(video, "quarterly revenue", all=True))
    assert_captions_are_found(vidwhen.Video(video, screen_text=True).find)
    assert_captions_are_found(vidwhen.Video(video).find)
    for region, count in (("0,0.5,1,0.5", 1), ("0,0,1,0.5", 0)):
        assert len(written(vidwhen.find(video, "revenue", all=True, region=region))) == count

    place = ("--library", tmp_path / "library", "--json")
    assert cli("index", video, *place).json["indexed"] == 1
    again = [cli("index", video, "--screen-text", *place).json for _ in range(2)]
    assert [(run["indexed"], run["frames_encoded"]) for run in again] == [(1, 0), (0, 0)]
    with vidwhen.Library(tmp_path / "library") as library:
        assert_captions_are_found(library.search)
        assert written(library.search('quarterly" revenve*', all=True))
        assert cli("status", "--check", *place).status == 0
        library.remove(video)
        assert not library.search("quarterly revenue")


def test_a_missing_extra_is_one_message_and_costs_nothing(video, cli, tmp_path, monkeypatch):
    place = ("--library", tmp_path / "library")
    cli("index", video, *place)
    monkeypatch.setitem(sys.modules, "vidwhen.screen_text.ocr", None)
    cli("index", video, "--screen-text", *place).assert_refused("[screen-text]")
    cli("find", video, "a slate", "--screen-text").assert_refused("[screen-text]")
    assert cli("search", "a slate", *place, "--json").json["moments"]


def test_a_reading_that_is_always_stopped_at_once_still_ends(tmp_path, monkeypatch):
    pytest.importorskip("rapidocr")
    path, read_block = write_captions(tmp_path / "a.mp4", 3), reading._read_block

    def stop(seconds):
        raise TimeoutError

    monkeypatch.setattr(reading, "_read_block", lambda *given: read_block(*given[:-1], stop))
    texts = None
    for _ in range(7):  # one more than it has samples
        with suppress(TimeoutError):
            texts = reading.read_screen(path, "stopped", probe_recording(path), lambda _: None)
    assert [(text.text, text.end) for text in texts] == [
        ("Channel Nine", 3),
        ("Scene 12 take 3", 3),
    ]


def test_other_scripts_are_said_to_be_seen_and_not_read(tmp_path):
    pytest.importorskip("rapidocr")
    font = ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", 28)

    def picture_at(time):
        draw = ImageDraw.Draw(image := Image.new("RGB", (320, 120), "white"))
        draw.text((20, 40), "Lối thoát hiểm" if time < 2 else "Пожарный выход", "black", font)
        return np.asarray(image)

    path = write_video(tmp_path / "a.mp4", 4, picture_at, rate=2)
    with pytest.warns(vidwhen.VidwhenWarning, match=r"seen and not read, at 0:02\.0\."):
        vidwhen.find(path, "exit", screen_text=True)
    video = vidwhen.Video(path)
    with pytest.warns(vidwhen.VidwhenWarning) as told:
        assert not written(video.find("Пожарный выход"))
        assert [moment.start for moment in written(video.find("Lối thoát hiểm"))] == [0]
    assert sum("is seen and not read" in str(warning.message) for warning in told) == 2


def test_the_letters_taken_for_readable_are_the_models():
    known = pytest.importorskip("vidwhen.screen_text.ocr").load_ocr()._recogniser.metadata
    for letter in "aßłğưđΩλ図のカЯжέςệể한عאกह":
        assert is_readable(letter) == (letter in known["character"]), letter
