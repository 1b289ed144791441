import json

import numpy as np
import pytest

from tests.made_data import CLIPS, MadeData
from vidwhen import VidwhenWarning
from vidwhen.core.progress import silent
from vidwhen.datasets.read import read_labels
from vidwhen.experiments import study
from vidwhen.experiments.catalogue import EXPERIMENTS, paper_of, run_experiment
from vidwhen.experiments.data import Location, load_data
from vidwhen.experiments.protocols import every_fold, seen_scenes, unseen_scenes
from vidwhen.experiments.scene_features import probe_accuracy
from vidwhen.training import runs


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    made = MadeData(tmp_path_factory.mktemp("made"))
    scenes = ("Hall", "Yard | <b>", "Other")
    made.plain("train.csv", 30, scenes), made.plain("test.csv", 9, scenes)
    options = {"vslbase": {"blocks": 0}, "tan2d": {"layers": 1}}
    (made.folder / "c.json").write_text(json.dumps(made.settings(epochs=1, options=options)))
    made.flags = ("--data", made.folder, "--config", made.folder / "c.json", "--seeds", 2, "--json")
    return made


NEED_MANY_WORDS = {"unseen-pairs", "made-rare"}
MANY_RUNS = {"scene-labels", "place-labels", "folds"}


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if name not in NEED_MANY_WORDS])
def test_every_experiment_reports_and_a_second_run_trains_nothing(made, cli, monkeypatch, name):
    out = made.folder / "out"
    flags = (*made.flags, "--seeds", 1, "--other-seeds", 0) if name in MANY_RUNS else made.flags
    report = cli("experiment", name, "--out", out, *flags).json
    assert report["tables"] or report["figures"]
    assert report == json.loads((out / name / "report.json").read_text())
    assert all((out / name / figure).stat().st_size > 5_000 for figure in report["figures"])
    assert " <b>" not in (out / name / "report.md").read_text()
    monkeypatch.setattr(runs, "train_model", None)
    assert cli("experiment", name, "--out", out, *flags).json["runs"] == report["runs"]


@pytest.mark.parametrize("name", sorted(NEED_MANY_WORDS))
def test_too_few_labels_for_a_shift_are_refused(made, cli, tmp_path, name):
    cli("experiment", name, "--out", tmp_path, *made.flags).assert_refused("too few or too alike")


@pytest.mark.parametrize("name", sorted(NEED_MANY_WORDS))
def test_a_shift_of_words_is_run_on_a_chosen_backbone(made, cli, tmp_path, name):
    verbs = ("opens", "washes", "throws", "holds", "takes", "cleans")
    nouns = ("door", "cup", "book", "towel", "box", "bag", "chair", "phone", "shoe", "lamp")
    pairs = [(verb, noun) for verb in verbs for noun in nouns] * 10
    pairs += [(verbs[0], "pillow"), (verbs[1], "pillow")] * 8  # few enough to be made rare
    labels = [made.label(made.video([0, 1, 2, 3]), n % 4, 0, 0) for n in range(len(pairs) // 4)]
    rows = [
        (*labels[n // 4][:3], f"a person {verb} the {noun}", CLIPS, "")
        for n, (verb, noun) in enumerate(pairs)
    ]
    flags = (*made.flags, "--data", made.table("many.csv", rows), "--backbone", "vslbase")
    seeds = ("--seeds", 1, "--other-seeds", 0, "--last-epoch")
    report = cli("experiment", name, "--out", tmp_path, *flags, *seeds).json
    assert report["about"]["trained"] == "vslbase, vslbase + debias"
    assert 0 <= report["tables"][0]["rows"]["vslbase + debias"]["R1@0.5"]["mean"] <= 100


@pytest.mark.parametrize("name", sorted(NEED_MANY_WORDS))
def test_extra_labels_may_not_undo_a_shift_of_words(made, cli, tmp_path, name):
    flags = ("--out", tmp_path, *made.flags, "--extra", made.folder / "train.csv")
    cli("experiment", name, *flags).assert_refused("bring back the words")


def test_the_probe_finds_a_planted_scene_and_nothing_in_noise():
    scenes = np.repeat(np.arange(4), 60)
    noise = np.random.default_rng(0).normal(size=(240, 300))
    assert probe_accuracy(noise, scenes) == pytest.approx(25, abs=9)
    assert probe_accuracy(noise + np.eye(4)[scenes].repeat(75, axis=1), scenes) > 95


def test_folds_are_the_labels_own(data):
    loaded = load_data(Location(data / "charades-clip/all.csv"), study.NO_PAPER, silent)
    folds = every_fold(loaded)
    assert [{example.fold for example in fold.test} for fold in folds] == [{n} for n in "01234"]
    assert all(len(fold.train) + len(fold.test) == 3720 for fold in folds)
    assert all(fold.test[0].fold not in {e.fold for e in fold.train} for fold in folds)


class Planned(Exception):
    pass


@pytest.mark.parametrize("name", sorted(EXPERIMENTS.keys() - {"negatives", *NEED_MANY_WORDS}))
def test_every_experiment_plans_only_the_backbone_that_is_given(made, monkeypatch, tmp_path, name):
    def plan(runs, *_):
        raise Planned({run.config.backbone for run in runs})

    monkeypatch.setattr(study, "complete", plan)
    settings, location = made.settings(backbone="cbln"), Location(made.folder)
    chosen = study.Study(paper_of(name), location, tmp_path, settings, (1, 1), 1, silent)
    with pytest.raises(Planned, match=r"^\{'cbln'\}$"):
        run_experiment(name, chosen)


def test_methods_in_a_config_are_refused_rather_than_ignored(made, cli, tmp_path):
    (tmp_path / "c.toml").write_text('methods = ["mmd"]')
    flags = ("--data", made.folder, "--out", tmp_path, "--config", tmp_path / "c.toml")
    cli("experiment", "debias", *flags).assert_refused("each row")


def test_tacos_gets_the_columns_of_its_paper(made, cli, tmp_path):
    for split in ("train", "test"):
        entries = {
            e.video: {"fps": 1, "num_frames": CLIPS, "timestamps": e.spans, "sentences": [e.text]}
            for e in read_labels(made.folder / f"{split}.csv").examples
        }
        (tmp_path / f"{split}.json").write_text(json.dumps(entries))
    flags = ("--data", tmp_path, "--features", made.features, "--config", made.folder / "c.json")
    report = cli("experiment", "debias", "--out", tmp_path / "out", "--seeds", 1, "--json", *flags)
    ours, *_, published = (table["rows"] for table in report.json["tables"])
    columns = {"R1@0.3", "R1@0.5", "R5@0.3", "R5@0.5"}
    assert columns <= ours["dtsg + debias"].keys()
    assert all(row.keys() == columns for row in published.values())


def test_the_average_weighs_scenes_alike_and_processes_agree(made, cli, tmp_path):
    answers = []
    for out, jobs in ((made.folder / "out", 1), (tmp_path, 2)):
        cli("experiment", "debias-timelines", "--out", out, "--jobs", jobs, *made.flags)
        answers.append({p.parent.name: p.read_text() for p in out.glob("runs/*/predictions.jsonl")})
    alone, side_by_side = answers
    assert len(side_by_side) == 2 and side_by_side.items() <= alone.items()
    flags = ("experiment", "leave-one-scene-out", "--out", made.folder / "out", *made.flags)
    rows = cli(*flags).json["tables"][0]["rows"]
    assert (rows["Base"]["seeds"], rows["MMD"]["seeds"], "Other" in rows["Base"]) == (2, 1, False)
    hall, yard, average = (rows["Base"][name]["mean"] for name in ("Hall", "Yard | <b>", "Avg"))
    assert average == pytest.approx((hall + yard) / 2, abs=0.02)
    assert any(name.startswith("blind") for name in rows)


@pytest.mark.parametrize(
    ("folder", "sizes"),
    [
        ("charades", {"Living room": 496, "Bathroom": 253, "Kitchen": 567, "Bedroom": 620}),
        ("charades-clip", {"Bathroom": 253, "Bedroom": 620, "Kitchen": 567, "Living room": 496}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*skipped 4 of", category=VidwhenWarning)
def test_no_video_of_the_target_scene_is_trained_on(data, folder, sizes):
    location = Location(data / folder, data / "charades-clip/features")
    loaded = load_data(location, "scene-robust", silent)
    unseen, seen = unseen_scenes(loaded), seen_scenes(loaded)
    assert {fold.name: len(fold.test) for fold in unseen} == sizes
    assert sum(len(fold.test) for fold in seen) == sum(sizes.values())
    for fold in (*unseen, *seen):
        assert not {e.video for e in fold.train} & {e.video for e in fold.test}
    for fold in unseen:
        assert {example.scene for example in fold.train} == sizes.keys() - {fold.name}
    for without, having_seen in zip(unseen, seen, strict=True):
        assert len(having_seen.train) == pytest.approx(len(without.train), rel=0.02)
        assert {example.scene for example in having_seen.train} == sizes.keys()
