"""What holds for every backbone, with every method. A part is covered by being listed."""

import onnx
import pytest
import safetensors.torch
import torch

from vidwhen.core.spans import iou
from vidwhen.training import Query, Seq, Target
from vidwhen.training.contract import Repeated
from vidwhen.training.registry import BACKBONES, METHODS
from vidwhen.training.save import write_network

WITHOUT_LOSSES = {"move-moment", "swad"}
LOSS_ONLY_BASELINES = {"mmd", "mma", "dann", "jsd"}
COMBINATIONS = [
    (),
    *((name,) for name in METHODS if name not in WITHOUT_LOSSES),
    ("scene-robust", "debias", *sorted(WITHOUT_LOSSES)),
]


@pytest.mark.parametrize("methods", COMBINATIONS, ids=lambda names: "+".join(names) or "none")
@pytest.mark.parametrize("backbone", BACKBONES)
def test_it_trains_and_exports_without_the_method(make_trainer, batch, tmp_path, backbone, methods):
    trainer, plain = make_trainer(backbone, methods), make_trainer(backbone).network
    trainer.step(batch, 0.4)  # a head that starts at zero passes no gradient at first
    losses = trainer.step(batch, 0.5)
    assert len(losses) > len(set(methods) - WITHOUT_LOSSES)
    for method in trainer.methods:
        for name, part in method.named_children():
            gradients = [p.grad for p in part.parameters()]
            assert not gradients or any(g is not None and g.any() for g in gradients), name

    if set(methods) & LOSS_ONLY_BASELINES:  # their graph is the plain one, which is checked
        assert repr(trainer.network) == repr(plain)
        return
    write_network(trainer.network, tmp_path)  # raises unless ONNX and torch agree at two lengths
    saved = safetensors.torch.load_file(tmp_path / "weights.safetensors")
    code_layer = 16 * 17 if methods == ("mmd-aae",) else 0
    size = sum(tensor.numel() for tensor in plain.state_dict().values())
    assert sum(tensor.numel() for tensor in saved.values()) == size + code_layer
    stored = onnx.load(tmp_path / "model.onnx").graph.initializer
    assert not any(name in tensor.name for tensor in stored for name in ("copies", "scene_heads"))


@pytest.mark.parametrize("backbone", BACKBONES)
@torch.no_grad()
def test_padding_and_neighbours_change_nothing(make_trainer, batch, backbone):
    model, query = make_trainer(backbone).network.backbone.eval(), batch.query
    spans, scores = model.candidates(model(batch.clips, query).raw, batch.clips)

    mask = batch.clips.mask[3:4]
    clips = Seq(batch.clips.values[3:4].where(mask[..., None], 9.0), mask, batch.clips.places[3:4])
    rest = (part[3:4, :5] for part in (query.letters, query.heads, query.relations))
    alone = Query(Seq(query.words.values[3:4, :5], query.words.mask[3:4, :5]), *rest)
    own_spans, own_scores = model.candidates(model(clips, alone).raw, clips)
    possible = scores[3] > -1e3
    assert possible.any()
    # Queries predict shares of the real clips, so none of them can lie in the padding.
    assert (spans[3] <= mask.sum()).all() if backbone == "moment-detr" else not possible.all()
    assert torch.allclose(own_scores[0], scores[3], atol=1e-4)
    assert torch.allclose(own_spans[0, possible], spans[3, possible], atol=1e-4)


@pytest.mark.parametrize("backbone", BACKBONES)
@torch.no_grad()
def test_samples_that_share_a_video_are_encoded_as_copies_are(make_trainer, batch, backbone):
    model, rows = make_trainer(backbone).network.backbone.eval(), torch.tensor([3, 3, 0, 1, 0, 3])
    shared = Repeated(batch.clips, rows)
    ours, theirs = (model(clips, batch.query).fused for clips in (shared, batch.clips.take(rows)))
    assert torch.equal(ours.mask, theirs.mask)
    assert torch.allclose(ours.values, theirs.values, atol=1e-5)
    assert "values" not in vars(shared)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_one_batch_can_be_learned(make_trainer, batch, backbone):
    trainer = make_trainer(backbone)
    for step in range(120):
        trainer.step(batch, step / 120)
    model = trainer.network.backbone.eval()
    with torch.no_grad():
        spans, scores = model.candidates(model(batch.clips, batch.query).raw, batch.clips)
    assert (iou(spans[torch.arange(6), scores.argmax(1)], batch.target.span) >= 0.5).all()


@pytest.mark.parametrize("backbone", BACKBONES)
def test_tiny_moments_blank_features_and_one_clip_give_finite_losses(make_trainer, batch, backbone):
    batch.clips.values[:2] = 0
    batch.clips.mask[2, 1:] = False
    spans = torch.tensor([[0.2, 0.3], [0.0, 0.0], [0.0, 1.0]] * 2)
    vars(batch)["target"] = Target(spans, *torch.zeros(2, 6, dtype=torch.long), batch.clips)
    losses = make_trainer(backbone, ("scene-robust", "debias")).step(batch, 0)
    assert torch.tensor(list(losses.values())).isfinite().all()


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"mmd-aae", *WITHOUT_LOSSES}))
def test_a_method_with_no_weight_gives_the_plain_gradients(make_trainer, batch, method):
    off = {"weight": 0} | ({"gamma": 0} if method == "scene-robust" else {})
    if method == "debias":
        off = {"branch_weight": 0, "contrast_weight": 0, "sample_weight": 0}
    learners = make_trainer(), make_trainer(methods=[method], options={method: off})
    for trainer in learners:
        sum(trainer.losses(batch, 0.5).values()).backward()
    for ours, theirs in zip(*(own.network.parameters() for own in learners), strict=True):
        assert torch.allclose(ours.grad, theirs.grad, atol=1e-6)
