import hashlib
import json

import pytest

from vidwhen.localize.zero_shot.params import DEFAULT, WEIGHTS, ScorerParams, shipped

RELEASED = {
    "weights/scorer-1.json": "de4e61a69249",
    "weights/scorer-2.json": "3618db1fc07c",
    "verbs-1.toml": "cd124f0171f9",
    "verbs-2.toml": "ff15cde26f66",
}


@pytest.mark.parametrize("name", RELEASED)
def test_what_released_models_depend_on_never_changes(name):
    text = (WEIGHTS.parent / name).read_text("utf-8")
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == RELEASED[name]


@pytest.mark.parametrize("path", sorted(WEIGHTS.glob("*.json")), ids=lambda path: path.stem)
def test_a_model_stores_all_of_its_weights_file(path):
    fields = json.loads(path.read_bytes())
    assert ScorerParams.from_json(fields).to_json() == fields


def test_a_model_that_names_no_verbs_keeps_the_first_and_unknown_ones_are_refused():
    assert ScorerParams.from_json(shipped("scorer-2").to_json()).verbs == "verbs-1"
    with pytest.raises(ValueError, match="unknown"):
        ScorerParams.from_json(DEFAULT.to_json() | {"verbs": "../elsewhere"})
