import gc

import pytest

from tests import held_files
from vidwhen.core.files import atomic_write
from vidwhen.encoders.load import load_encoder
from vidwhen.encoders.siglip.encoder import SiglipEncoder
from vidwhen.runtime import graph

pytestmark = pytest.mark.skipif(not held_files.CAN_NOTICE, reason="reads Linux's /proc")


@pytest.fixture(autouse=True)
def weights_stay_mapped(monkeypatch):
    """As the real encoder's do, and with no help from the garbage collector."""
    monkeypatch.setattr(graph, "_INLINE_BYTES", 1024)
    gc.disable()
    yield
    gc.enable()


def test_replacing_an_open_file_is_noticed(tmp_path):
    with (tmp_path / "a").open("w"), atomic_write(tmp_path / "a"):
        pass
    assert "os.rename while" in held_files.NOTICED.pop()


def test_a_preparation_that_kept_its_sessions_would_be_noticed(tiny, empty_home, monkeypatch):
    kept = []
    monkeypatch.setattr(SiglipEncoder, "close", lambda self: kept.append(self))
    load_encoder()
    noticed = "\n".join(held_files.NOTICED)
    held_files.NOTICED.clear()
    assert "os.remove while" in noticed
    assert "os.rename while" in noticed


def test_preparing_and_repairing_move_nothing_that_is_in_use(tiny, empty_home):
    load_encoder().embed_text("a dog")
    assert any(str(empty_home) in path for path in held_files.held())
    (table,) = empty_home.rglob("tokens.npy")
    table.write_bytes(b"")
    load_encoder()
    assert table.stat().st_size
    assert not held_files.NOTICED
