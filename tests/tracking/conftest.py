import pytest

from tests.tracking.scenes import PaintDetector, PaintEncoder
from tests.videos import write_video
from vidwhen.tracking.tracked import track_video


@pytest.fixture
def detector(monkeypatch):
    detector = PaintDetector()
    monkeypatch.setattr("vidwhen.encoders.detr.load.load_detector", lambda progress: detector)
    return detector


@pytest.fixture
def film(tmp_path, detector):
    def film(seconds, picture_at, rate=10, **settings):
        options = {"preset": "ultrafast", "crf": "18"} | settings.pop("options", {})
        path = tmp_path / "scene.mp4"
        return write_video(path, seconds, picture_at, rate, options=options, **settings)

    return film


@pytest.fixture
def follow(film):
    return lambda *scene, **settings: track_video(film(*scene, **settings), PaintEncoder())
