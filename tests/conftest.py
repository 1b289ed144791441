import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import vidwhen.encoders
from vidwhen.cli.main import main

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("VIDWHEN_SHARED") or ROOT.parent / "shared")


@pytest.fixture(scope="session")
def data():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the evaluation data in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def prepared_encoders(pytestconfig):
    """Keeps the real encoder prepared between runs, for as long as its code is unchanged."""
    code = sorted(Path(vidwhen.encoders.__file__).parent.glob("*.*"))
    name = hashlib.sha256(b"".join(path.read_bytes() for path in code)).hexdigest()[:12]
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
    """A SigLIP with random weights, saved by its publisher's code."""
    folder = pytestconfig.cache.mkdir("tiny-siglip")
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "model.safetensors").exists():
            write_tiny_checkpoint(folder)
    return folder


def write_tiny_checkpoint(folder):
    import sentencepiece
    import torch
    import transformers

    from vidwhen.localize.zero_shot.query_bank import bank_sentences

    with (folder / "tokenizer.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(bank_sentences()),
            model_writer=file,
            vocab_size=500,
            byte_fallback=True,
            pad_id=3,
            minloglevel=2,
        )
    tower = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 2}
    tower |= {"num_hidden_layers": 2}
    config = transformers.SiglipConfig(
        text_config=tower | {"vocab_size": 500, "max_position_embeddings": 32},
        vision_config=tower | {"image_size": 32, "patch_size": 8},
    )
    torch.manual_seed(0)
    transformers.SiglipModel(config).save_pretrained(folder)


@pytest.fixture
def tiny(tiny_checkpoint, monkeypatch):
    """Makes the tiny checkpoint the default encoder. Its answers are quick and meaningless."""
    monkeypatch.setenv("VIDWHEN_ENCODER", str(tiny_checkpoint))
    return tiny_checkpoint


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
