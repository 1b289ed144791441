import json
from dataclasses import replace

import pytest

from tests.made_data import MadeData
from vidwhen.core.progress import silent
from vidwhen.core.spans import Moment
from vidwhen.training.tuning.shifts import in_unusual_places, split_by_scene


def test_the_report_has_unusual_places_and_unseen_scenes_beside_the_blind_rows(cli, tmp_path):
    made = MadeData(tmp_path / "data")
    labels, val = made.plain("train.csv", 200, ("Hall", "Yard")), made.plain("val.csv", 50)
    settings = made.settings(epochs=3, weight_decay=0, options={"matcher": {"position": False}})
    (config := tmp_path / "c.json").write_text(json.dumps(settings | {"learning_rate": 0.02}))
    flags = ("--features", made.features, "--config", config, "--val", val, "--method", "swad")
    outcome = cli(
        "train", labels, *flags, "--extra", labels, "--out", tmp_path / "m", "--json"
    ).json
    assert outcome["averaged"] and outcome["protocol"]["extra_labels"] == 200
    places, scenes = (outcome["shifts"][name] for name in ("unusual places", "unseen scenes"))
    assert (places["queries"], scenes["queries"]) == (10, 200)
    assert scenes["metrics"]["R1@0.7"] > scenes["blind"]["the words alone"]["R1@0.7"] + 25
    page = (tmp_path / "m/report.html").read_text()
    assert "In unusual places" in page and "In unseen scenes" in page
    assert page.count("blind: the words alone") == 2


def test_unusual_places_are_those_that_training_lacked(tmp_path):
    made = MadeData(tmp_path / "data")
    slots = [3 if number % 5 == 0 else 0 for number in range(100)]
    rows = [made.label(made.video([0, 1, 2, 3]), slot, 0, 0) for slot in slots]
    job = made.job(made.table("all.csv", rows))
    untimed = [replace(example, duration=None) for example in job.examples]
    job = replace(job, source=type(job.source)(made.features, stride=1))
    habit = [[Moment(example.video, 0, 3, 1)] for example in untimed[50:]]
    check = in_unusual_places([(untimed[:50], untimed[50:])], habit, job, silent)
    assert check["queries"] == 10
    assert check["metrics"]["R1@0.5"] == check["blind"]["the words alone"]["R1@0.5"] == 0


@pytest.mark.parametrize(
    ("scenes", "methods", "folds"),
    [("A", [], 0), ("AB", [], 2), ("ABCDE", [], 2), ("AB", ["mmd"], 0), ("ABCD", ["mmd"], 3)],
)
def test_whole_scenes_are_held_out_once(tmp_path, scenes, methods, folds):
    made = MadeData(tmp_path / "data")
    job = made.job(made.plain("all.csv", 20, scenes), methods=methods)
    splits = split_by_scene(job, job.config, 2, silent)
    assert len(splits) == folds
    assert sum(len(held) for _, held in splits) == 20 * bool(folds)
    for kept, held in splits:
        assert not {example.scene for example in kept} & {example.scene for example in held}
        assert len({example.scene for example in kept}) > len(methods)
