import hashlib
import json
from pathlib import Path

import pytest

from vidwhen.localize.trained.manifest import ModelManifest
from vidwhen.localize.zero_shot.params import DEFAULT, WEIGHTS, ScorerParams, shipped

RELEASED = {
    "weights/scorer-1.json": "de4e61a69249",
    "weights/scorer-3.json": "f86ceffcc1d4",
    "events-1.toml": "eb3729786086",
    "events-1.npz": "8f06bb3588df",
}


@pytest.mark.parametrize("name", RELEASED)
def test_what_saved_models_depend_on_never_changes(name):
    content = (WEIGHTS.parent / name).read_bytes().replace(b"\r\n", b"\n")
    assert hashlib.sha256(content).hexdigest()[:12] == RELEASED[name]


@pytest.mark.parametrize("path", sorted(WEIGHTS.glob("*.json")), ids=lambda path: path.stem)
def test_a_model_stores_all_of_its_weights_file(path):
    fields = json.loads(path.read_bytes())
    assert ScorerParams.from_json(fields).to_json() == fields


def test_a_model_of_release_0_2_keeps_its_weights_for_shots_and_gets_later_ones_for_takes():
    folder = Path(__file__).parents[1] / "fixtures/release-0.2/taught-model"
    stored = json.loads((folder / "manifest.json").read_bytes())["scorer"]
    scorer = ModelManifest.read(folder).scorer
    later = shipped("scorer-3")
    assert (scorer.takes, scorer.events) == (later.takes._replace(span=later.span), "events-1")
    assert ScorerParams.from_json(scorer.to_json()) == scorer
    assert all(scorer.to_json()[part] == stored[part] for part in stored.keys() - {"takes"})


@pytest.mark.parametrize(
    "changed",
    [
        {"events": "../elsewhere"},
        {"span": {}},
        {"span": {"constant": [0, 0, 0], "shortness": [0, 0]}},
        {"span": {"constant": [0, 0, 0], "whole": [0, 0, 0]}},  # which only a take has
    ],
)
def test_an_unknown_scorer_is_refused(changed):
    with pytest.raises(ValueError, match="unknown"):
        ScorerParams.from_json(DEFAULT.to_json() | changed)
