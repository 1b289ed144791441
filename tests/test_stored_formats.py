"""What users stored with an earlier release must still open, and still answer.

The fixtures were trained on generated data. Never make them again: add a folder for a new version.
"""

from pathlib import Path

import pytest

import vidwhen
from tests.videos import BLUE, GREEN, RED, write_cards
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
