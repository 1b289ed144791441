"""With the real OCR models."""

import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import vidwhen
from tests.videos import write_video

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
    assert [(own["indexed"], own["frames_encoded"]) for own in again] == [(1, 0), (0, 0)]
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
