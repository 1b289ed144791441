import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.training import Seq
from vidwhen.training.methods.debias import BiasFusion, contrastive_loss, sample_loss

EVERY = torch.ones(2, 3, dtype=torch.bool)


@pytest.mark.parametrize("share", ["none", "trunk", "all"])
@pytest.mark.parametrize(("branch", "reads"), [("video", None), ("noun", 1), ("verb", 2)])
def test_a_branch_reads_only_its_own_words(make_trainer, batch, share, branch, reads):
    trainer = make_trainer("dtsg", ["debias"], {"debias": {"share": share}})
    model, method, words = trainer.network.backbone, trainer.methods[0], batch.query.words

    def features(changed_kind):
        values = words.values + (batch.kinds == changed_kind)[..., None]
        other = replace(batch, query=replace(batch.query, words=Seq(values, words.mask)))
        return method.run_branch(branch, model, model(other.clips, other.query), other).fused.values

    changes = [not torch.allclose(features(kind), features(-1), atol=1e-6) for kind in range(3)]
    assert changes == [kind == reads for kind in range(3)]


@pytest.mark.parametrize(
    ("share", "trunk", "head"),
    [("none", False, False), ("trunk", True, False), ("all", True, True)],
)
def test_what_the_biased_models_share(make_trainer, batch, share, trunk, head):
    trainer = make_trainer("dtsg", ["debias"], {"debias": {"share": share}})
    trainer.losses(batch, 0)["noun bias"].backward()
    model = trainer.network.backbone
    reached = [next(part.parameters()).grad is not None for part in (model.mix, model.head)]
    assert reached == [trunk, head]


def test_sentences_with_no_noun_or_verb_train_the_null_word(make_trainer, batch):
    trainer = make_trainer("dtsg", ["debias"])
    trainer.step(replace(batch, kinds=torch.zeros(6, 6)), 0)
    assert trainer.methods[0].null.any()


def test_gates_shrink_and_weights_sum_to_one():
    values = torch.randn(2, 3, 8)
    alone = BiasFusion(8, ["noun"], ("noun",))
    gated = alone.identify("noun", values)
    assert ((gated / values > 0) & (gated / values < 1)).all()
    assert torch.allclose(alone({"noun": values}), gated)
    ungated = BiasFusion(8, ["video", "noun", "verb"], ())
    assert torch.allclose(ungated(dict.fromkeys(["video", "noun", "verb"], values)), values)


@given(st.integers(0, 999))
def test_the_contrastive_loss(seed):
    fused, bias = torch.randn(2, 2, 3, 4, generator=torch.Generator().manual_seed(seed))

    def loss(debiased, bias):
        return float(contrastive_loss(Seq(fused, EVERY), debiased, bias))

    assert 0.1269 <= loss(fused - bias, bias) <= 2.127
    assert loss(bias, bias) == pytest.approx(math.log(2))
    assert loss(fused, 0 * bias) == pytest.approx(0.3133, abs=1e-4)
    assert loss(fused, -fused) == pytest.approx(0.1269, abs=1e-4)


@pytest.mark.parametrize("detached", [True, False])
def test_the_contrast_moves_only_the_backbone(make_trainer, batch, detached):
    trainer = make_trainer("dtsg", ["debias"], {"debias": {"detach_targets": detached}})
    trainer.losses(batch, 0)["contrast"].backward()
    assert (trainer.methods[0].fusion.weigh[0].weight.grad is None) == detached


@pytest.mark.parametrize("negatives", [0, 1, 2])
def test_equal_scores_give_the_log_of_the_count(negatives):
    scores = torch.full((3,), 0.7)
    exists = [torch.full((3,), number < negatives) for number in range(2)]
    loss = sample_loss(scores, [(scores, own) for own in exists])
    assert loss == pytest.approx(math.log(1 + negatives), abs=1e-6)


def test_switches_remove_their_losses(make_trainer, batch):
    def names(**own):
        return set(make_trainer("dtsg", ["debias"], {"debias": own}).losses(batch, 0))

    assert names(branches=[]) == {"task", "samples"}
    assert names(branches=["verb"], negatives=[]) == {"task", "verb bias", "debiased", "contrast"}


def test_the_method_suits_a_backbone_whose_loss_has_any_scale(make_trainer, batch, monkeypatch):
    gradients = []
    for scale in (1, 100):
        trainer = make_trainer("cmin", ["debias"])
        model = trainer.network.backbone
        monkeypatch.setattr(model, "loss", lambda *given, by=scale, of=model.loss: by * of(*given))
        sum(trainer.losses(batch, 0).values()).backward()
        gradients.append(model.project_clips[1].weight.grad / scale)
    assert torch.allclose(*gradients, rtol=1e-3, atol=1e-6)


def test_partial_and_wrong_inputs_never_move_exported_statistics(make_trainer, batch):
    plain, debiased = make_trainer("drn"), make_trainer("drn", ["debias"])
    for _ in range(2):
        plain.losses(batch, 0), debiased.losses(batch, 0)
    assert plain.network.backbone.first_level.norm.running_mean.any()
    assert all(map(torch.equal, plain.network.buffers(), debiased.network.buffers()))


def test_a_sentence_of_the_same_video_is_judged_at_the_moment(make_trainer, batch):
    options = {"debias": {"same_video": True, "branches": [], "balance": False, "sample_weight": 1}}
    trainer = make_trainer("matcher", ["debias"], options)
    losses = [trainer.step(batch, 0)["samples"] for _ in range(30)]
    assert losses[0] == pytest.approx(math.log(2), abs=1e-4)
    assert losses[-1] < 0.3
