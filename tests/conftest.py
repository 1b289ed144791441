import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import vidwhen
from tests import held_files
from tests.checkpoints import write_tiny_checkpoint
from tests.encoders.tiny_gemma import write_tiny_gemma
from vidwhen.cli.main import main

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# Speech is matched by its words alone, unless a test asks for the `meaning` fixture.
os.environ["VIDWHEN_SENTENCE_ENCODER"] = "none"

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("VIDWHEN_SHARED") or ROOT.parent / "shared")
SLOW_FIRST = ("training/test_tuning.py", "training", "experiments", "web", "library", "test_real")


def pytest_collection_modifyitems(items):
    """Quick files come last, so that the test processes finish together."""

    def place(item):
        name = item.nodeid.partition("tests/")[2]
        return [not name.startswith(slow) for slow in SLOW_FIRST]

    if "PYTEST_XDIST_WORKER" in os.environ:
        items.sort(key=place)


@pytest.fixture(scope="session")
def data():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the evaluation data in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def prepared_encoders(pytestconfig):
    """Keeps the real encoder prepared between runs, for as long as its code is unchanged."""
    package = Path(vidwhen.__file__).parent
    code = ("encoders/siglip/prepare.py", "encoders/siglip/towers.py", "runtime/graph.py")
    name = hashlib.sha256(b"".join((package / path).read_bytes() for path in code)).hexdigest()[:12]
    homes = pytestconfig.cache.mkdir("homes")
    for stale in set(homes.iterdir()) - {homes / name}:
        shutil.rmtree(stale, ignore_errors=True)
    (homes / name).mkdir(exist_ok=True)
    return homes / name


@pytest.fixture(autouse=True)
def home(own_home, monkeypatch):
    """Every test starts with no features cached."""
    for path in own_home.glob("*"):
        if path.is_file():
            path.unlink()
        elif path.name != "encoders":
            shutil.rmtree(path)
    monkeypatch.setenv("VIDWHEN_HOME", str(own_home))
    monkeypatch.delenv("VIDWHEN_ENCODER", raising=False)
    return own_home


@pytest.fixture(autouse=True)
def no_file_is_moved_while_in_use():
    yield
    noticed, held_files.NOTICED[:] = held_files.NOTICED[:], []
    assert not noticed, "Windows would refuse this"


@pytest.fixture(scope="session")
def own_home(prepared_encoders, tmp_path_factory):
    """Test processes run side by side, and share only the encoders."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "encoders").symlink_to(prepared_encoders, target_is_directory=True)
    return folder


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDWHEN_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def tiny_checkpoint(pytestconfig):
    folder = pytestconfig.cache.mkdir("tiny-checkpoint")
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "model.safetensors").exists():
            write_tiny_checkpoint(folder)
    return folder


@pytest.fixture
def tiny(tiny_checkpoint, monkeypatch):
    """Makes the tiny checkpoint the default encoder. Its answers are quick and meaningless."""
    monkeypatch.setenv("VIDWHEN_ENCODER", str(tiny_checkpoint))
    return tiny_checkpoint


@pytest.fixture(scope="session")
def tiny_gemma_checkpoint(tmp_path_factory):
    write_tiny_gemma(folder := tmp_path_factory.mktemp("tiny-gemma"))
    return folder


@pytest.fixture
def tiny_gemma(tiny_gemma_checkpoint, monkeypatch):
    """Makes the tiny checkpoint the second model. Its answers are quick and meaningless."""
    monkeypatch.setenv("VIDWHEN_GEMMA", str(tiny_gemma_checkpoint))
    return tiny_gemma_checkpoint


@pytest.fixture
def meaning(monkeypatch):
    """Has speech matched by its meaning too, with the real sentence encoder."""
    monkeypatch.delenv("VIDWHEN_SENTENCE_ENCODER")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)

    def assert_refused(self, *words):
        assert (self.status, self.out) == (2, "")
        assert len(self.err.splitlines()) == 1, self.err
        assert "unexpected" not in self.err
        for word in words:
            assert word in self.err


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run
