"""What `vidwhen train` makes of 25, 100 and all labels, and what each paper's method adds.

python -m benchmarks.few_labels FOLDER [reels] [charades-clip] [folds] [time]

FOLDER keeps the finished runs, so a second call carries on.
"""

import csv
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, VIDWHEN, run
from vidwhen.runtime.cpu import core_count

SEEDS = (0, 1, 2)
METRICS = ("R1@0.5", "R1@0.7", "mIoU")
FEATURES = {"reels": (), "charades-clip": ("--features", DATA / "charades-clip/features")}
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def read_rows(dataset, name):
    with (DATA / dataset / name).open(newline="") as file:
        rows = list(csv.DictReader(file))
    return rows if FEATURES[dataset] else [r | {"video": DATA / dataset / r["video"]} for r in rows]


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def evaluate(labels, *flags):
    return json.loads(
        run(*VIDWHEN, "eval", labels, "--json", *flags, environment=ONE_THREAD).output
    )


def train_and_score(folder, dataset, train, test, *flags):
    if not (folder / "result.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        labels, model = write_rows(folder / "train.csv", train), folder / "model"
        command = (*VIDWHEN, "train", labels, "--out", model, *FEATURES[dataset], "--json", *flags)
        recipe = json.loads(run(*command, environment=ONE_THREAD).output)["recipe"]
        report = evaluate(
            write_rows(folder / "test.csv", test), "--model", model, *FEATURES[dataset]
        )
        (folder / "result.json").write_text(json.dumps(report | {"recipe": recipe}))
    return json.loads((folder / "result.json").read_text())


def show(name, reports):
    cells = []
    for metric in METRICS:
        values = [report["metrics"][metric] for report in reports]
        spread = f" ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else ""
        cells.append(f"{np.mean(values):.1f}{spread}")
    trained = sum(report.get("recipe", {}).get("trained", False) for report in reports)
    print(f"| {name} | {' | '.join(cells)} | {trained} of {len(reports)} |", flush=True)


def show_blind(reports):
    best = (max(report["blind"].values(), key=lambda own: own["R1@0.5"]) for report in reports)
    show("blind: the best fixed window", [{"metrics": metrics} for metrics in best])


def curve(root, dataset, pool):
    train, test = read_rows(dataset, "train.csv"), read_rows(dataset, "test.csv")

    def start(name, count, seed, *flags):
        chosen = np.sort(np.random.default_rng(seed).permutation(len(train))[:count])
        folder, rows = root / f"{dataset}-{name}-{seed}", [train[n] for n in chosen]
        return pool.submit(train_and_score, folder, dataset, rows, test, "--seed", seed, *flags)

    jobs = {f"{n} labels": [start(n, n, s) for s in SEEDS] for n in (25, 100, len(train))}
    for method in ("none", "scene-robust", "debias"):
        fixed = ("--method", method, "--config", settled_config(root, dataset))
        jobs[f"all, --method {method}"] = [start(method, len(train), 0, *fixed)]
    print(f"\n| {dataset} | {' | '.join(METRICS)} | kept the trained model |")
    for name, own in jobs.items():
        show(name, reports := [job.result() for job in own])
    if dataset == "reels":
        show("no training", [evaluate(DATA / "reels/test.csv")])
        elsewhere = DATA / "charades-videos/labels.csv"
        models = [root / f"reels-{len(train)}-{seed}/model" for seed in SEEDS]
        show("all, on charades-videos", [evaluate(elsewhere, "--model", own) for own in models])
        show("no training, on charades-videos", [evaluate(elsewhere)])
    show_blind(reports)


def settled_config(root, dataset):
    """Leaves `train` nothing to choose, so that the methods are compared on equal terms."""
    own = {"position": True} if FEATURES[dataset] else {"position": False, "caution": 0.1}
    path = root / f"{dataset}.json"
    path.write_text(json.dumps({"options": {"anchored": own}, "weight_decay": 5}))
    return path


def folds(root, pool):
    rows, dataset, jobs = read_rows("charades-clip", "all.csv"), "charades-clip", []
    for fold in "01234":
        train, test = ([r for r in rows if (r["fold"] == fold) == held] for held in (False, True))
        # Fold 0 is the train and test split of the learning curve.
        folder = root / (f"fold-{fold}" if fold != "0" else f"{dataset}-{len(train)}-0")
        jobs.append(pool.submit(train_and_score, folder, dataset, train, test))
    reports = [job.result() for job in jobs]
    print("\nBy fold:", [report["metrics"]["R1@0.5"] for report in reports])
    show("mean of the five folds", reports)
    show_blind(reports)


def timing(root):
    """A model that fell back to no training runs its network all the same."""
    labels, test = DATA / "reels/train.csv", DATA / "reels/test.csv"
    answer = (*VIDWHEN, "predict", test, "--out", root / "answers.jsonl")
    run(*VIDWHEN, "predict", labels, "--out", root / "answers.jsonl")  # caches the features
    run(*answer)
    seconds = run(*VIDWHEN, "train", labels, "--out", root / "timed").seconds
    turns = [
        [run(*answer, *own).seconds for own in ((), ("--model", root / "timed"))] for _ in "123"
    ]
    plain, trained = np.median(turns, axis=0)
    print(f"\nTraining: {seconds:.0f} s. Answering: {trained / plain:.2f}x the untrained time.")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(core_count()) as workers:
        for part in sys.argv[2:] or (*FEATURES, "folds", "time"):
            if part in FEATURES:
                curve(folder, part, workers)
            elif part == "folds":
                folds(folder, workers)
            else:
                timing(folder)
