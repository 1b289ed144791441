import math
from dataclasses import replace

import pytest
import torch

from vidwhen.training import Seq
from vidwhen.training.backbones.cbln import Biaffine
from vidwhen.training.backbones.cmin import SyntaxLayer
from vidwhen.training.backbones.matcher import Novelty
from vidwhen.training.backbones.moment_detr import generalised_iou
from vidwhen.training.backbones.tan2d import cell_maxima, map_cells
from vidwhen.training.layers import Dropout, co_attend
from vidwhen.training.spans import boundary_loss, highlight_labels, relative_iou


@pytest.fixture
def model(make_trainer):
    return lambda name, **own: make_trainer(name, options={name: own}).network.backbone.eval()


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Dropout(0.25)(torch.ones(401, 499))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_co_attention_takes_weighted_means(batch):
    video, words = (
        Seq(torch.ones(*s.mask.shape, 1), s.mask) for s in (batch.clips, batch.query.words)
    )
    assert torch.allclose(co_attend(torch.randn(6, 12, 6), video, words), torch.ones(1))


def test_fusion_ignores_the_order_of_encoded_words(model, batch):
    base = model("vslbase")
    trace, order = base(batch.clips, batch.query), torch.randperm(6)
    shuffled = Seq(trace.query.values[:, order], trace.query.mask[:, order])
    assert torch.allclose(base.fuse(trace.video, shuffled).values, trace.fused.values, atol=1e-5)


def test_losses_of_uniform_logits(model, batch):
    raw, target = dict.fromkeys(["start", "end"], torch.zeros(6, 12)), batch.target
    log_clips = batch.clips.mask.sum(1).log()
    assert torch.allclose(boundary_loss(raw, target), 2 * log_clips)
    assert torch.allclose(model("dtsg").loss(raw, target), log_clips)
    assert torch.allclose(
        model("dtsg", boundary_loss="bce").loss(raw, target), torch.tensor(2).log()
    )


def test_vslnet_loss_is_five_times_that_of_vslbase(model, batch):
    raw = {name: torch.randn(6, 12) for name in ("start", "end", "highlight")}
    losses = [model(name).loss(raw, batch.target) for name in ("vslbase", "vslnet")]
    assert torch.allclose(5 * losses[0], losses[1])


def test_highlights_widen_the_span_within_the_video(batch):
    labels = highlight_labels(batch.target)
    assert labels[1].nonzero().flatten().tolist() == [2, 3, 4, 5]
    assert labels[2].nonzero().flatten().tolist() == [5, 6, 7, 8, 9, 10, 11]


@torch.no_grad()
def test_a_full_highlight_is_no_gate(model):
    head, fused = model("vslnet").head, Seq(torch.randn(2, 12, 16), None)
    head.highlight.bias.fill_(50)
    assert torch.allclose(head(fused, None)["end"], head.boundaries(fused.values)["end"])


def test_the_dtsg_head_does_not_look_ahead(model):
    head, values = model("dtsg").head, torch.randn(2, 12, 16)
    whole, early = (head(Seq(own, None), None) for own in (values, values[:, :5]))
    assert all(torch.allclose(whole[name][:, :5], early[name], atol=1e-6) for name in whole)


def test_cmin_windows(model, batch):
    cmin = model("cmin", windows=[0.25, 0.5])
    raw = {"scores": torch.zeros(6, 24), "offsets": torch.zeros(6, 24, 2)}
    spans, scores = cmin.candidates(raw, batch.clips)
    assert spans[0, 10:12].tolist() == [[4, 7], [2, 8]]
    assert (relative_iou(spans, batch.target.span, scores > -1e3).amax(1) == 1).all()


def test_a_syntax_layer_passes_messages_only_along_edges():
    layer, values = SyntaxLayer(16), torch.randn(1, 4, 16, requires_grad=True)
    heads, relations = torch.tensor([[1, 1, 1, 2]]), torch.tensor([[3, 0, 4, 5]])
    layer(values, heads, relations)[0, 2].sum().backward()
    assert values.grad[0].any(1).tolist() == [False, True, True, True]


def test_drn_regression(model, batch):
    drn = model("drn")
    spans, _ = drn.candidates(drn(batch.clips, batch.query).raw, batch.clips)
    assert spans.shape[1] == 12 + 6 + 3
    assert (spans[..., 1] > spans[..., 0]).all()
    truth, positive = batch.target.span, drn.positives(batch.target)
    distances = torch.stack([drn.centres - truth[:, :1], truth[:, 1:] - drn.centres], 2)
    distances = distances.where(positive[..., None], 1e-3).log()
    exact = {"match": 60 * positive - 30.0, "distances": distances, "overlap": 30.0 * positive}
    assert drn.loss(exact, batch.target).max() < 1e-5
    assert drn.loss(exact | {"distances": distances + 0.5}, batch.target) == pytest.approx(
        [0.5] * 6, abs=1e-4
    )


@torch.no_grad()
def test_the_biaffine_map_equals_a_double_loop():
    scorer, values = Biaffine(5, 4), torch.randn(1, 3, 5)
    for s in range(3):
        for e in range(3):
            a, c = scorer.as_start(values[0, s]), scorer.as_end(values[0, e])
            expected = a @ scorer.pair @ c + scorer.alone(a + c)
            assert math.isclose(scorer(values)[0, s, e], expected, abs_tol=1e-5)


def test_cbln_ignores_spans_that_end_before_they_start(model, batch):
    cbln, scores = model("cbln"), torch.randn(6, 12, 12)
    raws = {"map": scores}, {"map": scores.triu() + 99 * torch.ones(12, 12).tril(-1)}
    assert torch.equal(*(cbln.loss(raw, replace(batch.target)) for raw in raws))
    assert torch.equal(*(cbln.candidates(raw, batch.clips)[1] for raw in raws))


@pytest.mark.parametrize(("clips", "cells"), [(16, 136), (64, 1104), (21, 219)])
def test_the_2d_map_holds_maxima(clips, cells):
    (firsts, lasts), values = map_cells(clips), torch.randn(2, clips, 3)
    assert len(firsts) == cells
    expected = [values[:, s : e + 1].amax(1) for s, e in zip(firsts, lasts, strict=True)]
    assert torch.equal(cell_maxima(values, firsts, lasts), torch.stack(expected, 1))


def test_moment_detr_charges_the_nearest_query_alone(model, batch):
    detr, shares = model("moment-detr", saliency_weight=0), batch.target.span
    shares = shares / batch.clips.mask.sum(1, keepdim=True)
    spans = torch.randn(6, 10, 2)
    spans[:, 4] = torch.stack([shares.mean(1), shares[:, 1] - shares[:, 0]], 1).logit()
    right = 60.0 * (torch.arange(10) == 4).expand(6, 10) - 30
    raw = {"spans": spans, "moments": right, "highlight": torch.zeros(6, 12)}
    assert detr.loss(raw, batch.target).max() < 1e-4
    assert detr.loss(raw | {"moments": right.roll(1, 1)}, batch.target).min() > 10
    assert torch.allclose(detr.candidates(raw, batch.clips)[0][:, 4], batch.target.span, atol=1e-4)
    others, truth = torch.tensor([[1.0, 3.0], [6.0, 8.0]]), torch.tensor([0.0, 2.0])
    assert generalised_iou(others, truth).tolist() == pytest.approx([1 / 3, -0.5])


def test_novelty_is_the_distance_to_a_clips_neighbours():
    values = torch.tensor([0.0, 0, 4, 4, 4, 99]).view(1, 6, 1)
    to_next, to_previous, *_ = Novelty(6)(Seq(values, values[..., 0] < 99))[0].T.tolist()
    assert to_next == [-1, 3, -1, -1, 0, 0]
    assert to_previous == [0, -1, 3, -1, -1, 0]
