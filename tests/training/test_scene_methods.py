import itertools
import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.training import Seq, Trace
from vidwhen.training.methods.adversaries import balanced_bce, ramp, reverse_gradient
from vidwhen.training.methods.distances import draw_mixture, mmd, scene_distances, with_mixed_scene
from vidwhen.training.methods.scene_robust import same_action_distance
from vidwhen.training.spans import boundary_loss

kernels = st.sampled_from(["gaussian", "linear"])


@st.composite
def features(draw):
    shape = draw(st.integers(2, 4)), draw(st.integers(2, 6)), 5
    random = torch.Generator().manual_seed(draw(st.integers(0, 99)))
    return torch.randn(shape, generator=random, dtype=torch.float64)


def distances(values, kernel):
    return [float(term) for term in scene_distances(values, kernel)]


@given(features())
def test_the_gaussian_distance_equals_its_definition(values):
    bandwidth = torch.pdist(values.flatten(0, 1)).square().mean()

    def k(x, y):
        gaps = torch.cdist(x, y).square()
        return sum((-gaps / (c * bandwidth)).exp().mean() for c in (0.25, 0.5, 1, 2, 4)) / 5

    def mean_mmd(sets):
        pairs = list(itertools.combinations(sets, 2))
        return float(sum(k(x, x) + k(y, y) - 2 * k(x, y) for x, y in pairs)) / len(pairs)

    expected = mean_mmd(values), mean_mmd(values.std(1, correction=0, keepdim=True))
    assert distances(values, "gaussian") == pytest.approx(expected, abs=1e-3)


@given(features(), kernels)
def test_distances_are_positive_ignore_order_and_vanish_between_equal_scenes(values, kernel):
    assert min(distances(values, kernel)) > 0
    assert distances(values.flip(0, 1), kernel) == pytest.approx(distances(values, kernel))
    equal = torch.stack([values[0], values[0].flip(0)])
    assert distances(equal, kernel) == pytest.approx([0, 0], abs=1e-9)


@given(features())
def test_linear_intra_sees_a_shift_and_inter_a_scaling(values):
    scene, shift = values[0], values[1, 0]
    shifted = torch.stack([scene, scene + shift])
    assert distances(shifted, "linear") == pytest.approx([float(shift @ shift), 0], abs=1e-9)
    intra, inter = distances(torch.stack([scene, 2 * scene - scene.mean(0)]), "linear")
    assert (intra, inter) == pytest.approx([0, float(scene.var(0, correction=0).sum())], abs=1e-3)


@given(kernels)
def test_gradients_are_finite_when_all_samples_are_equal(kernel):
    values = torch.ones(3, 4, 5, requires_grad=True)
    sum(scene_distances(values, kernel)).backward()
    assert values.grad.isfinite().all()


@pytest.mark.parametrize("beta", [0.5, 1, 4])
def test_dirichlet_mixing(beta):
    mixture, values = draw_mixture(3, 20_000, beta), torch.randn(3, 20_000, 2)
    assert mixture.min() >= 0
    assert torch.allclose(mixture.sum(0), torch.ones(1))
    assert mixture.mean(1).flatten() == pytest.approx([1 / 3] * 3, abs=0.01)
    mixed = with_mixed_scene(values, mixture)[3]
    assert mixed.var() == pytest.approx((beta + 1) / (3 * beta + 1), abs=0.02)
    assert torch.equal(with_mixed_scene(values, torch.eye(3)[1].view(3, 1, 1))[3], values[1])


@pytest.fixture
def robust(make_trainer):
    return lambda **own: make_trainer(methods=["scene-robust"], options={"scene-robust": own})


@pytest.mark.parametrize("share", [0, 0.2])
def test_fusion_is_aligned_only_through_its_share(robust, batch, share):
    trainer = robust(fused_share=share)
    losses = trainer.losses(batch, 0)
    sum(loss for name, loss in losses.items() if name != "task").backward()
    assert (trainer.network.backbone.attention.out.weight.grad is not None) == bool(share)


def test_the_switches_weigh_the_terms_as_the_paper_does(robust, batch):
    def align(**own):
        losses = robust(mixup=False, **own).losses(batch, 0)
        return sum(loss.item() for name, loss in losses.items() if name != "task")

    both = align(weight=1)
    video, fused = (align(weight=1, align=[stream]) for stream in ("video", "fused"))
    assert both == pytest.approx(0.8 * video + 0.2 * fused)
    assert align(weight=3, intra=False) + align(weight=3, inter=False) == pytest.approx(3 * both)


def test_each_scene_trains_only_its_own_head(robust, batch):
    trainer = robust(gamma=0.3)
    model, method = trainer.network.backbone, trainer.methods[0]
    trace = model(batch.clips, batch.query)
    mixed = method.adjust(trace.raw, trace, batch)
    assert mixed["highlight"] is trace.raw["highlight"]
    boundary_loss(mixed, batch.target)[2:4].sum().backward()
    heads = [head.predictors["start"][0].weight for head in method.scene_heads]
    assert [bool(weight.grad.any()) for weight in heads] == [False, True, False]

    own = method.scene_heads[1](trace.fused, None)
    shared, special, both = (boundary_loss(r, batch.target)[2:4] for r in (trace.raw, own, mixed))
    assert (both <= 0.7 * shared + 0.3 * special + 1e-5).all()
    unmixed = robust(gamma=0).methods[0].adjust(trace.raw, trace, replace(batch))
    assert torch.equal(unmixed["start"], trace.raw["start"])


def test_mmd_and_mma_are_the_intra_term(make_trainer, batch):
    off = {"weight": 1, "align": ["fused"], "inter": False, "mixup": False}
    trainer = make_trainer(methods=["mmd", "mma", "scene-robust"], options={"scene-robust": off})
    losses, trace = trainer.losses(batch, 0), trainer.network.backbone(batch.clips, batch.query)
    assert torch.allclose(losses["mmd"], losses["align fused"])
    for name, stream in {"video": trace.video, "text": trace.query, "fused": trace.fused}.items():
        assert torch.allclose(losses[f"mma {name}"], mmd(stream.mean().view(3, 2, -1), "gaussian"))


def test_gradient_reversal(make_trainer, batch):
    values = torch.randn(3, requires_grad=True)
    reversed_values = reverse_gradient(values, 0.4)
    assert torch.equal(reversed_values, values)
    reversed_values.sum().backward()
    assert values.grad.tolist() == pytest.approx([-0.4] * 3)
    assert (ramp(0), ramp(1)) == pytest.approx((0, 1), abs=1e-3)
    trainer = make_trainer(methods=["dann"])
    for parameter in trainer.methods.parameters():
        parameter.data.zero_()
    assert trainer.losses(batch, 0.5)["dann"].item() == pytest.approx(math.log(3))


def test_the_best_discriminator_measures_the_jsd():
    counts = torch.tensor([[6, 3, 1], [1, 2, 7]])
    p, q = counts / 10
    jsd = sum((own * (2 * own / (p + q)).log()).sum() for own in (p, q)) / 2
    logits = [(p / q).log().repeat_interleave(own) for own in counts]
    assert balanced_bce(*logits) == pytest.approx(math.log(2) - float(jsd), abs=1e-6)


def test_an_identity_autoencoder_reconstructs_and_leaves_predictions_alone(make_trainer, batch):
    trainer = make_trainer(methods=["mmd-aae"])
    torch.nn.init.eye_(trainer.methods[0].decode.weight)
    torch.nn.init.zeros_(trainer.methods[0].decode.bias)
    losses = trainer.losses(batch, 0)
    assert losses["aae reconstruction"] < 1e-10
    assert torch.allclose(losses["task"], make_trainer().losses(batch, 0)["task"])


def test_only_one_sentences_moments_in_other_scenes_are_pulled_together(make_trainer, batch):
    words = batch.query.words
    for copy in (1, 4):  # of sample 0: one in its own scene, and one in another
        words.values[copy], words.mask[copy] = words.values[0], words.mask[0]
    looks = torch.tensor([0.0, 0, 5, 6, 0, 7]).view(6, 1, 1).repeat(1, 12, 1)

    def distance():
        return same_action_distance(Trace(Seq(looks, batch.clips.mask), None, None, {}), batch)

    looks[4, :8] = 9  # before its moment
    assert distance() == 0
    looks[4] = 9
    assert distance() > 1
    trainer = make_trainer(methods=["scene-robust"], options={"scene-robust": {"same_action": 1}})
    assert trainer.step(batch, 0)["align actions"] > 0
