"""What users stored with an earlier release must still open, and still answer.

The fixtures were trained on generated data. Never make them again: add a folder for a new version.
"""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

import vidwhen
from tests.videos import BLUE, GREEN, RED, write_cards
from vidwhen.library.labels import Labels
from vidwhen.library.store import Store
from vidwhen.training.export import read_network

FIXTURES = Path(__file__).parent / "fixtures"


def test_a_model_of_published_features_in_format_1(cli, tmp_path):
    folder = FIXTURES / "features-model-v1"
    flags = ("--model", folder / "model", "--features", folder / "features.npz", "--json")
    assert cli("eval", folder / "labels.csv", *flags).json["metrics"]["R1@0.7"] == 100
    assert read_network(folder / "model").backbone.shape.width == 16


def test_a_model_of_raw_video_in_format_1(tmp_path):
    """It was taught that "phase nine" is a green screen."""
    events = [(3, 7, RED), (12, 16, GREEN), (20, 24, BLUE)]
    video = write_cards(tmp_path / "a.mp4", 27, events, rate=2)
    best = vidwhen.find(video, "phase nine", model=FIXTURES / "video-model-v1")[0]
    assert (best.start, best.end, best.found) == (12, 16, True)


def test_exported_features_in_format_1(cli):
    folder = FIXTURES / "features-v1"
    report = cli("eval", folder / "labels.csv", "--features", folder, "--json").json
    assert report["metrics"]["mIoU"] == pytest.approx(100)


def test_a_library_in_format_1(tmp_path):
    folder = shutil.copytree(FIXTURES / "library-v1", tmp_path / "library")
    with vidwhen.Library(folder) as library:
        assert library.search("a plain red screen")[0].missing
        report = library.index(folder / "cards.mp4")
        assert (report["unchanged"], report["frames_encoded"]) == (1, 0)
        red, said = library.search("a plain red screen")[0], library.search("lunch is ready")[0]
        taught = library.search("phase nine", model=FIXTURES / "video-model-v1")[0]
    assert (red.video, red.start, red.end, red.found) == (str(folder / "cards.mp4"), 3, 7, True)
    assert (said.start, said.quote) == (8, "Lunch is ready.")
    assert (taught.start, taught.end) == (12, 16)
    with closing(Store(folder)) as store:
        (label,) = Labels(store).all()
    assert (label.video, label.start, label.end, label.text) == (red.video, 3, 7, "a warning light")
