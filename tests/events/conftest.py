import pytest

from tests.counting.staging import set_stage


@pytest.fixture
def stage(tmp_path, monkeypatch):
    return set_stage(tmp_path, monkeypatch)
