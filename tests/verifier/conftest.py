import pytest

from tests.verifier.checkpoint import write_tiny_verifier
from vidwhen.verifier.load import _open


@pytest.fixture(scope="session")
def tiny_verifier_checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-verifier")
    write_tiny_verifier(folder)
    return folder


@pytest.fixture
def tiny_verifier(tiny_verifier_checkpoint, monkeypatch):
    """Makes the tiny checkpoint the verifier. Its answers are quick and meaningless."""
    monkeypatch.setenv("VIDWHEN_VERIFIER", str(tiny_verifier_checkpoint))
    _open.cache_clear()  # it remembers frames, and every test starts with none seen
    return tiny_verifier_checkpoint
