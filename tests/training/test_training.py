import json
import subprocess
import sys
from dataclasses import replace

import h5py
import numpy as np
import pytest
import torch

import vidwhen
from tests.made_data import VERBS, MadeData
from tests.videos import BLUE, GREEN, RED, write_cards
from vidwhen import VidwhenError
from vidwhen.training import registry
from vidwhen.training.batches import Sampler
from vidwhen.training.recipes import PRESETS, choose_config
from vidwhen.training.train import prepare, train_model
from vidwhen.training.trainer import Trainer


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    made = MadeData(tmp_path_factory.mktemp("made"))
    made.train, made.test = made.plain("train.csv", 240), made.plain("test.csv", 30)
    made.config = made.folder / "config.json"
    made.config.write_text(json.dumps(made.settings()))
    made.flags = ("--features", made.features, "--config", made.config)
    return made


@pytest.fixture(scope="module")
def model(made):
    train_model(made.job(made.train, backbone="dtsg", epochs=25), made.folder / "model")
    return made.folder / "model"


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


def test_a_model_learns_and_its_folder_says_how(made, model, cli):
    report = cli("eval", made.test, "--model", model, "--features", made.features, "--json").json
    assert report["metrics"]["R5@0.5"] >= report["metrics"]["R1@0.5"] > 80
    assert report["model"]["protocol"]["selected_on"] == "validation R1@0.5"
    assert (report["model"]["seed"], report["model"]["width"]) == (0, 16)
    assert set(report["scenes"]) == {"Hall", "Kitchen", "Yard"}
    assert (model / "curves.png").exists() and not (model / "unfinished").exists()


def test_a_model_runs_without_torch(made, model, tmp_path):
    script = (
        "import sys; sys.modules.update(torch=None, pydantic=None, scipy=None);"
        "from vidwhen.cli.main import main; sys.exit(main())"
    )
    flags = ["--model", model, "--features", made.features, "--out", tmp_path / "out"]
    subprocess.run([sys.executable, "-c", script, "predict", made.test, *flags], check=True)
    assert len((tmp_path / "out").read_text().splitlines()) == 30


def test_the_bias_report_sees_that_the_model_uses_both_inputs(made, model, cli):
    flags = ("eval", made.test, "--model", model, "--features", made.features, "--bias")
    bias = cli(*flags, "--json").json["bias"]
    changes = {name: trial["change"] for name, trial in bias["trials"].items()}
    assert (
        max(changes[name] for name in ("another sentence", "frames shuffled", "nouns only")) < -30
    )
    assert changes["moment moved"] > -25
    assert (bias["rare"]["queries"], bias["common"]["queries"]) == (0, 30)
    assert "Does it read the sentence? Yes" in cli(*flags).out


def save_as(form, rows, path):
    if form == "h5":
        with h5py.File(path.with_suffix(".h5"), "w") as file:
            for name, own in rows.items():
                file[f"v_{name}/c3d_features"] = own
    elif form == "npz":
        np.savez(path.with_suffix(".npz"), **rows)
    elif form == "pt":
        torch.save({name: torch.from_numpy(own) for name, own in rows.items()}, f"{path}.pt")
    else:
        path.mkdir()
        for name, own in rows.items():
            if form == "npz folder":
                np.savez(path / name, features=own, fps=1)
            else:
                torch.save(torch.from_numpy(own), path / f"{name}.pt")
        return path
    return path.with_suffix(f".{form}")


def stored_rows(made, change=lambda rows: rows):
    return {path.stem: change(np.load(path)) for path in made.features.iterdir()}


@pytest.mark.parametrize("form", ["h5", "npz", "pt", "npz folder", "pt folder", "twice the rate"])
def test_the_same_features_in_any_form_give_the_same_answers(made, model, cli, tmp_path, form):
    if form == "twice the rate":
        other = save_as("npz", stored_rows(made, lambda r: r.repeat(2, axis=0)), tmp_path / "f")
    else:
        other = save_as(form, stored_rows(made), tmp_path / "f")
    for name, features in {"a": made.features, "b": other}.items():
        flags = ("--model", model, "--features", features, "--out", tmp_path / name)
        assert "warning" not in cli("predict", made.test, *flags).err
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[:, :9], "9 wide, not 16"),
        (lambda rows: rows + 3, "other values"),
        (lambda rows: rows * np.nan, "NaN"),
        (lambda rows: rows[0], "[time, width]"),
        (lambda rows: rows.astype(object), "cannot be read"),
    ],
)
def test_wrong_features_are_refused(made, model, cli, tmp_path, change, cause):
    other = save_as("npz", stored_rows(made, change), tmp_path / "f")
    cli("eval", made.test, "--model", model, "--features", other).assert_refused("f.npz", cause)


def test_a_pickle_in_a_feature_file_is_not_run(made, cli, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"v0": Trap()}, tmp_path / "f.pt")
    flags = ("--features", tmp_path / "f.pt", "--out", tmp_path / "m")
    cli("train", made.train, *flags).assert_refused("pickled")
    assert not (tmp_path / "ran").exists()


def test_a_model_of_published_features_refuses_raw_video(model, cli, tmp_path):
    video = write_cards(tmp_path / "a.mp4", 1, [])
    cli("find", video, "a dog", "--model", model).assert_refused("cannot make from video")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("model.onnx", lambda data: data[:-1], "model.onnx is missing or has changed"),
        ("manifest.json", lambda data: data[:99], "damaged"),
        ("manifest.json", lambda data: data.replace(b'_model": 2', b'_model": 99'), "newer"),
    ],
)
def test_a_damaged_model_is_refused(made, model, cli, tmp_path, name, change, cause):
    for path in model.iterdir():
        (tmp_path / path.name).write_bytes(
            (change if path.name == name else bytes)(path.read_bytes())
        )
    cli("eval", made.test, "--model", tmp_path, "--features", made.features).assert_refused(cause)


def test_a_seed_repeats_exactly_even_across_a_kill(made, tmp_path):
    job = made.job(made.train)
    given = made.settings(backbone="vslbase", methods=["scene-robust", "debias"], epochs=3)
    job = replace(job, config=choose_config(len(job.examples), given))  # as the command makes it
    train_model(job, tmp_path / "whole")
    script = (
        "import os, sys; from vidwhen.training import loop; from vidwhen.cli.main import main;"
        "save = loop.ResumeFile.save;"
        "loop.ResumeFile.save = lambda *all: (save(*all), os._exit(9)); main()"
    )
    flags = ["--method", "scene-robust", "--method", "debias", "--epochs", "3", *made.flags]
    flags += ["--backbone", "vslbase"]
    command = [sys.executable, "-c", script, "train", made.train, "--out", tmp_path / "cut", *flags]
    assert subprocess.run(command).returncode == 9
    epochs = []
    train_model(job, tmp_path / "cut", on_epoch=lambda entry: epochs.append(entry["epoch"]))
    assert epochs == [2, 3]
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")
    histories = [(tmp_path / name / "history.json").read_text() for name in ("cut", "whole")]
    assert histories[0] == histories[1]
    train_model(replace(job, config=job.config.model_copy(update={"seed": 1})), tmp_path / "cut")
    assert weights(tmp_path / "cut") != weights(tmp_path / "whole")


def test_the_first_nan_stops_training_and_keeps_what_was_good(made, tmp_path, monkeypatch):
    train_model(made.job(made.train, epochs=1), tmp_path)
    before, losses, bad_steps = weights(tmp_path), Trainer.losses, []

    def spoiled(self, batch, progress):
        if progress > 0.5:
            bad_steps.append(progress)
            batch.clips.values[0, 0, 0] = np.nan
        return losses(self, batch, progress)

    monkeypatch.setattr(Trainer, "losses", spoiled)
    with pytest.raises(VidwhenError, match="epoch 2: the task loss is nan"):
        train_model(made.job(made.train), tmp_path)
    assert len(bad_steps) == 1
    assert weights(tmp_path) == before
    kept = torch.load(tmp_path / "unfinished/checkpoint.pt", weights_only=True)
    assert all(tensor.isfinite().all() for tensor in kept["weights"].values())


def test_training_stops_early_and_keeps_the_last_of_the_best_epochs(made, tmp_path):
    job = made.job(made.train, epochs=50, patience=2, learning_rate=1e-12)
    training = train_model(job, tmp_path).training
    assert (training["epochs"], training["kept_epoch"]) == (3, 3)


def test_nothing_is_fitted_to_validation_videos(made):
    job = made.job(made.train, methods=["debias"])
    states = []
    for held in (job.examples[200:220], job.examples[220:]):
        with prepare(replace(job, examples=job.examples[:200], validation=held)) as ready:
            numbers = next(ready.sampler.epoch(random := np.random.default_rng(0)))
            batch = ready.loader.batch(ready.trainer.network, numbers, random)
            states.append(
                (batch.clips.values, batch.query.words.values, batch.negative.clips.values)
            )
    assert all(map(torch.equal, *states))


def test_balanced_batches_take_as_many_from_every_scene():
    scenes = np.array([0] * 50 + [1] * 3 + [2] * 19)
    batches = list(Sampler(scenes, 12, balanced=True).epoch(np.random.default_rng(0)))
    assert [scenes[numbers].tolist() for numbers in batches] == [[0] * 4 + [1] * 4 + [2] * 4] * 6
    assert set(range(50, 72)) <= set(np.concatenate(batches))


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("widht = 3", "widht: there is no such setting"),
        ("epochs = -1", "epochs: cannot be -1"),
        ("[options.scene-robust]\ngamma = 2", "options.scene-robust.gamma"),
        ("[options.scene_robbust]\ngamma = 0", "no backbone or method"),
        ("backbone = 'lstm'", "vslbase, vslnet"),
        ("preset = 'x'", "no preset"),
        ("epochs: 3", "neither TOML nor JSON"),
    ],
)
def test_a_wrong_config_names_the_setting(made, cli, tmp_path, config, cause):
    (tmp_path / "c.toml").write_text(config)
    flags = ("--config", tmp_path / "c.toml", "--out", tmp_path / "m", "--features", made.features)
    cli("train", made.train, *flags, "--method", "scene-robust").assert_refused(cause)
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_holds_for_any_backbone_and_yields_to_the_user(preset):
    for backbone in registry.BACKBONES:
        config = choose_config(10, {"preset": preset, "backbone": backbone, "dropout": 0.05})
        assert (config.epochs, config.tie, config.dropout) == (100, ">", 0.05)
        assert config.methods == (preset.split("/")[0],)
    assert choose_config(10, {"preset": preset, "methods": ["none"]}).methods == ()


def test_a_model_that_ignores_the_sentence_is_warned_of(made, model, cli, tmp_path):
    training = json.loads((model / "manifest.json").read_text())["training"]
    assert training["unchanged_by_another_sentence"] < 50
    labels = [(f"v{n}", 0, 3, f"a person {VERBS[n % 4]}", 12) for n in range(60)]
    flags = ("--backbone", "dtsg", "--epochs", 6, "--out", tmp_path / "m", *made.flags)
    assert "ignores the sentence" in cli("train", made.table("first.csv", labels), *flags).err


def test_a_folder_of_other_things_is_never_written_into(made, cli):
    cli("train", made.train, "--out", made.folder, *made.flags).assert_refused("other than a model")


def test_scene_methods_need_scenes(made, cli, tmp_path):
    labels = made.plain("one scene.csv", 9, ["Hall"])
    flags = ("--method", "dann", "--out", tmp_path / "m", *made.flags)
    cli("train", labels, *flags).assert_refused("`scene` column")
    assert not (tmp_path / "m").exists()


def test_awkward_sentences_and_tiny_sets_train_with_warnings(made, cli, tmp_path):
    texts = ["the the", "eine Person öffnet langsam die Tür zur Küche", "一个人打开门", "the door"]
    labels = made.table("awkward.csv", [(f"v{n // 3}", n, 9, t, 12) for n, t in enumerate(texts)])
    held = ("--val", made.test, "--backbone", "dtsg", "--method", "debias")
    outcome = cli("train", labels, "--out", tmp_path / "m", *held, *made.flags)
    assert outcome.status == 0, outcome.err
    assert "no noun or no verb" in outcome.err
    assert "2 of 34 sentences seem not to be English" in outcome.err
    alike = made.table(
        "alike.csv", [(f"v{n}", 0, 3, "a person opens the door", 12) for n in range(4)]
    )
    outcome = cli("train", alike, "--out", tmp_path / "m", *held, *made.flags)
    assert (outcome.status, "too few or too alike" in outcome.err) == (0, True)


def test_another_package_can_add_a_backbone_and_a_method(
    made, cli, tmp_path, monkeypatch, pytestconfig
):
    guide = (pytestconfig.rootpath / "docs/extending.md").read_text()
    (tmp_path / "my_parts.py").write_text(guide.split("```python\n")[1].split("```")[0])
    (tmp_path / "my_parts-1.dist-info").mkdir()
    (tmp_path / "my_parts-1.dist-info/METADATA").write_text("Name: my-parts\nVersion: 1\n")
    (tmp_path / "my_parts-1.dist-info/entry_points.txt").write_text(
        "[vidwhen.backbones]\nproduct = my_parts:Product\n"
        "[vidwhen.methods]\nsmall-features = my_parts:SmallFeatures\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    parts = ("--backbone", "product", "--method", "small-features", "--method", "scene-robust")
    assert cli("train", made.train, "--out", tmp_path / "m", *parts, *made.flags).status == 0
    assert "size" in json.loads((tmp_path / "m/history.json").read_text())[0]["losses"]


@pytest.fixture(scope="module")
def from_raw_video(tmp_path_factory, own_home):
    tmp_path = tmp_path_factory.mktemp("raw")
    colours, random, rows = {"red": RED, "blue": BLUE, "green": GREEN}, np.random.default_rng(0), []
    for number in range(7):
        starts = 8 * random.permutation(3) + random.integers(3, size=3)
        events = [(s, s + 5, colour) for s, colour in zip(starts, colours.values(), strict=True)]
        write_cards(tmp_path / f"{number}.mp4", 24, events, rate=2)
        for start, name in zip(starts, colours, strict=True):
            rows.append(f"{number}.mp4,{start},{start + 5},a {name} screen,{'AB'[number % 2]}\n")
    labels, out = tmp_path / "labels.csv", tmp_path / "model"
    labels.write_text("video,start,end,sentence,scene\n" + "".join(rows[:20]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIDWHEN_HOME", str(own_home))
        vidwhen.train(labels, out, backbone="vslbase", methods="scene-robust", epochs=60)
    return labels, out


@pytest.mark.xfail(strict=True, reason="It never saw a card alone on grey, and starts it 3 s early")
def test_a_model_from_twenty_labels_places_a_card_that_stands_alone(from_raw_video, tmp_path):
    video = write_cards(tmp_path / "long.mp4", 200, [(60, 65, BLUE), (147, 152, RED)], rate=2)
    best = vidwhen.find(video, "a red screen", model=from_raw_video[1])[0]
    assert best.found
    assert (best.start, best.end) == pytest.approx((147, 152), abs=2)


def test_from_twenty_labels_on_raw_video_to_an_answer_in_a_long_one(from_raw_video, cli, tmp_path):
    labels, out = from_raw_video
    events = [(60, 65, BLUE), (139, 144, GREEN), (147, 152, RED), (155, 160, BLUE)]
    video = write_cards(tmp_path / "long.mp4", 200, events, rate=2)
    best = vidwhen.find(video, "a red screen", model=out)[0]
    assert best.found
    assert (best.start, best.end) == pytest.approx((147, 152), abs=2)
    assert vidwhen.find(video, "a red screen", model=out, top=1) == [best]
    assert cli("find", video, "a dog jumps into a lake", "--model", out).status == 1

    # At a row a frame, exported features lose nothing that a model reads.
    assert cli("features", labels, "--out", tmp_path / "f", "--stride", 0.25).status == 0
    assert np.load(tmp_path / "f/0.npy").shape == (96, 768)
    answers = []
    for source in ((), ("--features", tmp_path / "f")):
        cli("predict", labels, "--out", tmp_path / "out", "--model", out, *source)
        lines = map(json.loads, (tmp_path / "out").read_text().splitlines())
        answers.append([list(line["moments"][0].values()) for line in lines])
    assert np.array(answers[0]) == pytest.approx(np.array(answers[1]), abs=1e-3)
