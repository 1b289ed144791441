import json
from dataclasses import replace

import numpy as np
import pytest

import vidwhen
from tests.made_data import MadeData
from tests.videos import BLUE, GREEN, RED, YELLOW, write_cards
from vidwhen.core.progress import silent
from vidwhen.core.spans import iou
from vidwhen.datasets.labels import Example
from vidwhen.datasets.splits import cross_validate
from vidwhen.features.sources import PublishedFeatures
from vidwhen.training.scenes import with_scenes

COLOURS = {"red": RED, "blue": BLUE, "green": GREEN}


def cards(folder, name, seed, seconds=27):
    """A video with each colour once, and when each is shown."""
    random = np.random.default_rng(seed)
    starts = (seconds // 3) * random.permutation(3) + random.integers(1, 4, size=3)
    spans = {colour: (int(s), int(s) + 4) for colour, s in zip(COLOURS, starts, strict=True)}
    events = [(*span, COLOURS[colour]) for colour, span in spans.items()]
    return write_cards(folder / name, seconds, events, rate=2), spans


def labels_for(folder, sentences, videos):
    rows = ["video,start,end,sentence"]
    for number in range(videos):
        _, spans = cards(folder, f"{number}.mp4", number)
        rows += [f"{number}.mp4,{s},{e},{sentences[colour]}" for colour, (s, e) in spans.items()]
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder / "labels.csv"


def test_labels_that_teach_nothing_give_exactly_the_training_free_answers(cli, tmp_path):
    labels = labels_for(tmp_path, {name: f"a plain {name} screen" for name in COLOURS}, 2)
    outcome = cli("train", labels, "--out", tmp_path / "model")
    assert "gives the training-free answers" in outcome.out
    events = [(5, 9, RED), (100, 230, BLUE), (301, 303.5, RED), (350, 351, YELLOW)]
    video = write_cards(tmp_path / "long.mp4", 400, events, rate=2)
    for sentence in ("a red screen", "a blue screen", "a dog"):
        assert vidwhen.find(video, sentence, model=tmp_path / "model") == vidwhen.find(
            video, sentence
        )


def test_twenty_labels_teach_names_that_the_encoder_cannot_know(cli, tmp_path):
    names = {"red": "<b>Otto</b> arrives", "blue": "the Zeta protocol", "green": "phase nine"}
    out = tmp_path / "model"
    outcome = cli("train", labels_for(tmp_path, names, 7), "--out", out, "--json").json
    assert outcome["check"]["comparison"]["difference"]["mIoU"] > 30
    assert not outcome["config"]["options"]["anchored"]["position"]

    video, spans = cards(tmp_path, "long.mp4", 99, seconds=600)
    taught = {colour: vidwhen.find(video, name, model=out)[0] for colour, name in names.items()}
    absent = vidwhen.find(video, "a dog jumps into a lake", model=out)[0]
    for colour, best in taught.items():
        assert iou((best.start, best.end), spans[colour]) > 0.7
        assert best.score > 10 * absent.score
    # From so few labels, one name may score near the line, where rounding decides.
    assert sum(best.found for best in taught.values()) >= 2
    assert not absent.found

    page = out.with_suffix(".report.html").read_text()
    assert "It beats no training" in page
    assert "<b>Otto" not in page
    assert {path.name for path in out.iterdir() if path.is_dir()} == set()


def test_published_features_learn_the_match_and_position_where_it_helps(cli, tmp_path):
    made = MadeData(tmp_path / "data")
    flags = ("--features", made.features, "--glove", made.glove, "--out", tmp_path / "m", "--json")
    outcome = cli("train", made.plain("seen.csv", 90), *flags, "--epochs", 15).json
    assert (outcome["backbone"], outcome["methods"]) == ("matcher", ["swad"])
    assert outcome["check"]["metrics"]["mIoU"] > 90
    assert made.recall(tmp_path / "m", made.plain("test.csv", 30)) > 0.9

    blank = [made.label(made.video([0] * 4), n % 4, 0, n % 4) for n in range(90)]
    placed = made.table("placed.csv", blank)
    cli("train", placed, *flags, "--backbone", "anchored")
    recipe = json.loads((tmp_path / "m/manifest.json").read_text())["training"]["recipe"]
    assert recipe["tried"][0]["change"] == "using where moments lie"
    assert recipe["tried"][0]["kept"]


def test_scenes_come_from_folders_or_else_from_looks(tmp_path):
    for number in range(12):
        np.save(tmp_path / f"{number}.npy", np.eye(4)[[number % 2] * 3] + number / 100)
    source = PublishedFeatures(tmp_path, stride=1)
    examples = [Example(str(number), "a dog", ((0, 1),), "") for number in range(12)]
    found, how = with_scenes(examples, source, silent)
    assert how == "clusters"
    assert [example.scene == found[0].scene for example in found] == [True, False] * 6

    filed = [
        replace(e, video=f"trip/{'sea' if n < 5 else 'hill'}/{n}") for n, e in enumerate(examples)
    ]
    found, how = with_scenes(filed, source, silent)
    assert (how, [example.scene for example in found]) == ("folders", ["sea"] * 5 + ["hill"] * 7)


@pytest.mark.parametrize("videos", [1, 2, 9])
def test_folds_hold_each_label_once_and_split_no_video(videos):
    examples = [Example(f"v{n % videos}", "a dog", ((n, n + 1),), str(n)) for n in range(18)]
    folds = cross_validate(examples, 4, seed=0)
    assert sorted(int(e.place) for _, held in folds for e in held) == list(range(18))
    for kept, held in folds:
        assert len(kept) + len(held) == 18
        assert videos == 1 or not {e.video for e in kept} & {e.video for e in held}
