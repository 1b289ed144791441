import shutil

import pytest

from tests.videos import write_cards
from vidwhen.core.progress import silent
from vidwhen.core.video import Recording
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.media.probe import probe
from vidwhen.verifier.frames import Frame, Unreadable, Verifier
from vidwhen.verifier.load import load_verifier
from vidwhen.verifier.model import SmolVlm


@pytest.fixture
def frames(tmp_path):
    path = tmp_path / "cards.mp4"
    write_cards(path, 3, [(1, 2, (200, 30, 30))])
    recording = Recording(fingerprint_file(path, silent).digest, str(path), False, probe(path))
    return [Frame(recording, time) for time in (0.5, 1.5, 2.5)]


@pytest.fixture
def ask(tiny_verifier):
    """As a new process would, with nothing in memory."""
    model = load_verifier("int8").model
    return lambda frames, sentence: list(Verifier(model).log_odds(frames, sentence))


def test_each_answer_is_about_the_frame_at_its_time(ask, frames):
    before, red, after = ask(frames, "a dog")
    assert abs(before - after) < abs(before - red) / 3


def test_a_frame_is_seen_once_and_warm_answers_equal_cold_ones(ask, frames, home, monkeypatch):
    cold = ask(frames, "a dog")
    shutil.rmtree(home / "features")
    assert ask(frames, "a cat") != cold
    monkeypatch.setattr(SmolVlm, "see", None)
    assert ask(frames, "a dog") == cold
    monkeypatch.setattr(SmolVlm, "ask", None)
    assert ask(frames, "a dog") == cold


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:200] + b"xy" + data[202:]])
def test_a_damaged_cache_is_made_again(ask, frames, home, damage):
    cold = ask(frames, "a dog")
    files = list(home.glob("features/*/*/verifier-*/*"))
    assert len(files) == 6
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    assert ask(frames, "a dog") == cold


def test_another_file_under_the_same_name_is_not_looked_at(ask, frames, home):
    write_cards(frames[0].recording.path, 3, [])
    answers = ask(frames, "a dog")
    assert all(isinstance(own, Unreadable) and "has changed" in str(own) for own in answers)
    assert not (home / "features").exists()
