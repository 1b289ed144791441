"""Where a bias is planted, each paper's method must do what it is for, at its usual settings."""

from dataclasses import replace

import numpy as np

from tests.made_data import LENGTH, MadeData
from vidwhen.training.recipes import METHOD_DEFAULTS
from vidwhen.training.train import train_model

SEEDS = (0, 1, 2)
BACKDROP, NOTHING = slice(4, 6), 9
QUICK = {"backbone": "vslbase", "dropout": 0, "learning_rate": 1e-2}
QUICK["options"] = METHOD_DEFAULTS["options"] | {"vslbase": {"blocks": 0}}


def recalls(made, train, tests, folder, **settings):
    """On each test table, as the mean over seeds."""
    scores = []
    for seed in SEEDS:
        job = made.job(train, seed=seed, patience=None, **settings)
        train_model(replace(job, validation=[]), folder / "model")
        scores.append([made.recall(folder / "model", labels) for labels in tests])
    return np.mean(scores, axis=0)


def in_scenes(made, name, count, backdrops, habit):
    """`habit` is how often a scene's moment lies in that scene's favourite slot."""
    labels = []
    for favourite, (scene, backdrop) in list(enumerate(backdrops.items())) * count:
        verbs = made.random.permutation(4)
        slot = favourite if made.random.random() < habit else made.random.integers(4)
        rows = made.video(verbs)
        rows[:, BACKDROP] += backdrop
        labels.append(made.label(rows, slot, verbs[slot], made.random.integers(4), scene))
    return made.table(name, labels)


def test_base_fails_in_an_unseen_scene_and_scene_robust_recovers(tmp_path):
    """A scene adds a backdrop to every frame. The unseen one's lies far beyond the others'."""
    made, sources = MadeData(tmp_path / "data"), {"A": (1, 0), "B": (0, 1), "C": (-1, -1)}
    train = in_scenes(made, "train.csv", 80, sources, habit=0.4)
    tests = (
        in_scenes(made, "seen.csv", 20, sources, habit=0.4),
        in_scenes(made, "unseen.csv", 60, {"D": (8, -8)}, habit=0),
    )
    shared = QUICK | {"epochs": 30, "batch": 36, "balance_scenes": True}
    base_seen, base_unseen = recalls(made, train, tests, tmp_path, **shared)
    seen, unseen = recalls(made, train, tests, tmp_path, methods=["scene-robust"], **shared)
    assert min(base_seen, seen) > 0.85
    assert base_unseen < 0.65
    assert unseen > max(0.7, base_unseen + 0.2)


def test_the_debiased_model_takes_a_planted_shortcut_less(tmp_path):
    """In training, the noun gives the slot away. In the test it points to another action."""
    made = MadeData(tmp_path / "data")
    train, honest, lured = [], [], []
    for number in range(420):
        slot, (verb, other) = number % 4, made.random.permutation(4)[:2]
        wrong, shown = (slot + made.random.integers(1, 4)) % 4, np.full(4, NOTHING)
        shown[[slot, wrong]] = verb, other
        rows = made.video(shown, noise=0.1)
        if number < 320:
            train.append(made.label(rows, slot, verb, noun=slot))
        else:
            honest.append(made.label(rows, slot, verb, noun=wrong))
            lured.append((honest[-1][0], LENGTH * wrong, LENGTH * (wrong + 1), *honest[-1][3:]))
    train = made.table("train.csv", train)
    tests = made.table("honest.csv", honest), made.table("lured.csv", lured)
    shared = QUICK | {"epochs": 20, "batch": 32, "weigh_lengths": True}
    plain_right, plain_lured = recalls(made, train, tests, tmp_path, **shared)
    right, taken = recalls(made, train, tests, tmp_path, methods=["debias"], **shared)
    assert plain_lured > 0.9
    assert taken < plain_lured - 0.05
    assert right > plain_right + 0.05


def test_moving_the_moment_breaks_a_planted_habit_of_position(tmp_path):
    """In training, the moment always opens the video. In the test it never does."""
    made, labels = MadeData(tmp_path / "data"), []
    for number in range(160):
        verbs, slot = made.random.permutation(4), 0 if number < 120 else 1 + number % 3
        labels.append(made.label(made.video(verbs), slot, verbs[slot], 0))
    train, test = made.table("train.csv", labels[:120]), made.table("test.csv", labels[120:])
    scores = []
    for methods in ([], ["move-moment"]):
        job = made.job(train, backbone="matcher", methods=methods, epochs=12, learning_rate=2e-2)
        train_model(replace(job, validation=[], keeps_history=False), tmp_path / "model")
        scores.append(made.recall(tmp_path / "model", test))
    assert scores[0] < 0.3 and scores[1] > 0.7
