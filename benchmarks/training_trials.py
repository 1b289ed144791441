"""The trials of docs/experiments.md, as the commands that made them. They resume.

python -m benchmarks.training_trials OUT [NAME ...]
"""

import json
import shlex
import shutil
import sys
from pathlib import Path

from benchmarks.common import DATA
from vidwhen.cli.main import main

CLIP = DATA / "charades-clip"
INPUTS = ["--features", CLIP / "features", "--glove", CLIP / "glove.txt"]
STA, CD = ["--data", CLIP / "all.csv"], ["--data", DATA / "charades-cd", "--skip-missing"]
ACTIONS = {"extra": str(DATA / "charades/Charades_v1_test.csv")}
MATCHER = {"backbone": "matcher"}
BOTH = MATCHER | ACTIONS
_SMALL = ACTIONS | {"by_video": True, "heads": 2}
VSLBASE = _SMALL | {"epochs": 16, "learning_rate": 3e-3, "weight_decay": 4}
VSLBASE |= {"backbone": "vslbase", "options": {"vslbase": {"blocks": 1}}}
UNCENTRED = BOTH | {"centre": "dataset"}
SAME_ACTION = {"options": {"scene-robust": {"same_action": 1}}}
SAME_VIDEO = {"options": {"debias": {"same_video": True}}}
ANCHORED = {"backbone": "anchored", "options": {"anchored": {"position": True}}}

TRIALS = {  # the experiment, its labels, its settings, and the seeds of headline and other rows
    "places+": ("unusual-places", CD, BOTH, 5, 0),
    "folds+": ("folds", STA, ACTIONS, 5, 0),
    "rooms+": ("leave-one-scene-out", STA, BOTH, 5, 0),
    "places": ("unusual-places", CD, MATCHER, 5, 0),
    "folds": ("folds", STA, {}, 5, 0),
    "rooms": ("leave-one-scene-out", STA, MATCHER, 5, 0),
    "probe+": ("scene-features", STA, BOTH, 5, 5),
    "rooms-uncentred+": ("scene-ablation", STA, UNCENTRED, 3, 0),
    "probe-uncentred+": ("scene-features", STA, UNCENTRED, 3, 3),
    "pairs": ("unseen-pairs", STA, MATCHER, 5, 0),
    "rare": ("made-rare", STA, MATCHER, 5, 0),
    "folds-anchored": ("folds", STA, ANCHORED, 1, 0),
    "room-labels": ("scene-labels", STA, MATCHER, 3, 0),
    "place-labels": ("place-labels", CD, MATCHER, 3, 0),
    "same-action+": ("scene-ablation", STA, BOTH | SAME_ACTION, 2, 0),
    "same-video+": ("unusual-places", CD, BOTH | SAME_VIDEO, 2, 0),
    "rooms-vslbase+": ("scene-ablation", STA, VSLBASE, 1, 0),
}
TRAINED = {  # by `train` itself on Charades-CD, with its search
    "train": [],
    "train-anchored": ["--backbone", "anchored"],
    **{
        f"train-detr-{method}": ["--backbone", "moment-detr", "--method", method]
        for method in ("none", "scene-robust", "debias")
    },
}


def run(*words):
    print("vidwhen", shlex.join(map(str, words)), flush=True)
    if main(list(map(str, words))):
        sys.exit(1)


def trial(name, out):
    """Trials share their runs, so each one's report is copied aside."""
    experiment, labels, settings, seeds, other_seeds = TRIALS[name]
    (config := out / f"{name}.json").write_text(json.dumps(settings))
    counts = ["--seeds", seeds, "--other-seeds", other_seeds, "--last-epoch"]
    run("experiment", experiment, *labels, *INPUTS, "--config", config, *counts, "--out", out)
    shutil.copytree(out / experiment, out / "reports" / name, dirs_exist_ok=True)


def train_and_score(name, out):
    """On tables of those of Charades-CD's videos that have features."""
    header, *rows = (CLIP / "all.csv").read_text().splitlines()
    for split in ("train", "test_ood", "test_iid"):
        videos = json.loads((DATA / f"charades-cd/charades_{split}.json").read_bytes())
        kept = [row for row in rows if row.split(",")[0] in videos]
        (out / f"{split}.csv").write_text("\n".join([header, *kept]))
    run("train", out / "train.csv", *INPUTS, *TRAINED[name], "--out", out / name)
    for split in ("test_ood", "test_iid"):
        run("eval", out / f"{split}.csv", *INPUTS[:2], "--model", out / name)


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for chosen in sys.argv[2:] or [*TRIALS, *TRAINED]:
        (trial if chosen in TRIALS else train_and_score)(chosen, folder)
