"""Other people's backbones, loops and features."""

import json
import sys

import numpy as np
import pytest
import torch

from tests.made_data import VERBS, MadeData
from vidwhen import VidwhenError
from vidwhen.datasets.read import read_labels
from vidwhen.training import debias_loss, negative_sample_loss, scene_alignment_loss
from vidwhen.training.save import read_network


@pytest.fixture
def examples_in_the_guide(pytestconfig):
    guide = (pytestconfig.rootpath / "docs/extending.md").read_text()
    return [block.split("```")[0] for block in guide.split("```python\n")[1:]]


def test_a_backbone_is_imported_when_a_user_names_it_and_never_when_a_model_does(
    cli, tmp_path, monkeypatch, examples_in_the_guide
):
    made, model = MadeData(tmp_path / "data"), tmp_path / "model"
    (tmp_path / "Loose.py").write_text(examples_in_the_guide[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    labels = made.plain("a.csv", 20)
    train = ("train", labels, "--features", made.features, "--glove", made.glove, "--epochs", 1)
    parts = ("--backbone", "Loose:Product", "--method", "Loose:SmallFeatures")
    assert cli(*train, "--out", model, *parts, "--json").json["backbone"] == "Loose:Product"

    del sys.modules["Loose"]
    assert cli("eval", labels, "--model", model, "--features", made.features).status == 0
    cli(*train, "--out", "tuned", "--start-from", model).assert_refused("never imported")
    with pytest.raises(VidwhenError, match="never imported"):
        read_network(model)
    assert "Loose" not in sys.modules
    cli(*train, "--out", "x", "--backbone", "absent:Net").assert_refused("cannot be imported")
    cli(*train, "--out", "x", "--backbone", "json:JSONDecoder").assert_refused("not a backbone")


def test_the_guides_loop_trains_with_both_papers_losses(examples_in_the_guide):
    names = {}
    exec(examples_in_the_guide[1], names)
    assert names["loss"].isfinite() and names["model"].weight.grad.abs().sum() > 0


def test_each_loss_is_lower_where_its_paper_wants_it():
    features, scenes = torch.randn(33, 8), torch.tensor([7] * 12 + [2] * 20 + [5])
    apart = features + 3 * (scenes == 7)[:, None]
    assert scene_alignment_loss(apart, scenes) > 2 * scene_alignment_loss(features, scenes) > 0
    assert scene_alignment_loss(features, torch.zeros(33)) == 0
    bias, rest = torch.eye(2).view(2, 1, 1, 2)
    assert debias_loss(bias + 5 * rest, bias) < debias_loss(bias + 0.2 * rest, bias)
    high, low = torch.ones(4), torch.zeros(4)
    assert negative_sample_loss(low, low, low) == pytest.approx(np.log(3))
    assert negative_sample_loss(high, low) < negative_sample_loss(low, high)


def test_precomputed_sentence_features_are_what_a_model_reads(cli, tmp_path):
    """Every sentence is a number, so only its features can tell its verb."""
    made, texts, model = MadeData(tmp_path / "data"), tmp_path / "text", tmp_path / "model"
    texts.mkdir()
    for split, count in (("train", 200), ("test", 20)):
        lines = []
        for example in read_labels(made.plain(f"{split}.csv", count)).examples:
            qid, verb = int(example.video[1:]), VERBS.index(example.text.split()[2])
            np.savez(
                texts / f"qid{qid}.npz", last_hidden_state=np.eye(6)[[5, verb, 4, 4][: 2 + qid % 3]]
            )
            fields = {"qid": qid, "query": f"n{qid}", "vid": example.video, "duration": 12}
            lines.append(json.dumps(fields | {"relevant_windows": example.spans}))
        (tmp_path / f"{split}.jsonl").write_text("\n".join(lines))
    settings = made.settings(backbone="vslbase", epochs=12, learning_rate=1e-2, glove=None)
    (tmp_path / "c.json").write_text(json.dumps(settings | {"dropout": 0}))
    given = ("--features", made.features, "--text-features", texts)
    train = ("train", tmp_path / "train.jsonl", "--config", tmp_path / "c.json", "--out", model)
    cli(*train, *given, "--method", "debias").assert_refused('branches = ["video"]')
    assert cli(*train, *given).status == 0

    evaluate = ("eval", tmp_path / "test.jsonl", "--model", model)
    assert cli(*evaluate, *given, "--json").json["metrics"]["R1@0.5"] > 70
    cli(*evaluate, *given[:2]).assert_refused("--text-features")
    np.savez(texts / "qid219.npz", last_hidden_state=np.ones((3, 5)))
    cli(*evaluate, *given).assert_refused("qid219.npz", "5 wide")
    (texts / "qid219.npz").unlink()
    cli(*evaluate, *given).assert_refused("qid219.npz", "last_hidden_state")
