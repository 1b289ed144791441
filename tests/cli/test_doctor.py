import av
import pytest

from vidwhen.cli import doctor
from vidwhen.encoders.load import load_encoder


@pytest.fixture(autouse=True)
def quick_extras(monkeypatch):
    monkeypatch.setattr(doctor, "_EXTRAS", {})


def test_it_follows_the_encoder_from_unprepared_to_damaged(cli, tiny, empty_home):
    report = cli("doctor", "--json").json
    assert report["encoder"]["state"].startswith("not prepared")
    assert report["packages"]["av"] == av.__version__
    assert report["folders"]["cache"]["path"] == str(empty_home)
    assert report["folders"]["library"]["free_bytes"] > 0
    assert not empty_home.exists()
    load_encoder()
    shown = " ".join(cli("doctor").out.split())
    assert "provider CPUExecutionProvider precision int8 state prepared" in shown
    assert "error" not in shown
    next(empty_home.rglob("tokens.npy")).write_bytes(b"")
    assert cli("doctor", "--json").json["encoder"]["state"].startswith("damaged")


def test_it_tells_working_broken_and_absent_extras_apart(cli, monkeypatch):
    extras = {"sound": "json", "crashing": "os; os._exit(9)", "torn": "json.gone", "absent": "json"}
    monkeypatch.setattr(doctor, "_EXTRAS", extras)
    monkeypatch.setattr(doctor, "_required", lambda extra: ["not-here"] * (extra == "absent"))
    assert cli("doctor", "--json").json["extras"] == {
        "sound": "works",
        "crashing": "broken: exit status 9",
        "torn": "broken: ModuleNotFoundError: No module named 'json.gone'",
        "absent": 'not installed (it lacks not-here): pip install ".[absent]"',
    }


def test_one_fault_does_not_cost_the_rest_of_the_report(cli):
    report = cli("doctor", "--json", "--encoder", "no such thing").json
    assert "neither a folder" in report["encoder"]["error"]
    assert report["system"]["sqlite"]
