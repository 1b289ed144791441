import pytest
import torch

from vidwhen import VidwhenError
from vidwhen.features.spec import FeatureSpec
from vidwhen.localize.trained.manifest import FeatureRecord
from vidwhen.training import Batch, Seq, Target
from vidwhen.training.config import make_config
from vidwhen.training.contract import Repeated
from vidwhen.training.preparation import choose_grid


def numbered_batch(batch, shared):
    """A clip's one feature is its video's number times 100, plus its own, from 1."""
    mask = torch.arange(12) < torch.tensor([12, 9, 1, 12, 5, 7])[:, None]
    values = (100 * torch.arange(6)[:, None] + torch.arange(1, 13)) * mask
    clips = Seq(values.unsqueeze(2).float(), mask, (torch.arange(12) + 0.5) / mask.sum(1)[:, None])
    if shared:
        clips = Repeated(clips, torch.arange(24) % 6)
    counts = clips.mask.sum(1)
    first, last = (torch.rand(2, len(counts)) * counts).long().sort(0).values
    target = Target(torch.stack([first + 0.25, last + 0.75], 1), first, last, clips)
    return Batch(clips, batch.query, target, batch.scenes, batch.kinds)


def moments(batch):
    ends = zip(batch.target.first, batch.target.last, strict=True)
    return [batch.clips.values[n, a : b + 1, 0].tolist() for n, (a, b) in enumerate(ends)]


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("options", [{}, {"crop": 0}, {"crop": 1}, {"move": False}])
def test_every_label_still_marks_its_own_clips(make_trainer, batch, shared, options):
    trainer = make_trainer(methods=["move-moment"], options={"move-moment": options})
    moved = shortened = 0
    for _ in range(25):
        before = numbered_batch(batch, shared)
        after = trainer.methods[0].augment(before)
        assert moments(after) == moments(before)
        target, (values, mask) = after.target, (after.clips.values[..., 0], after.clips.mask)
        assert torch.equal(target.span, torch.stack([target.first + 0.25, target.last + 0.75], 1))
        assert target.clips is after.clips and torch.equal(values > 0, mask)
        for row, real in zip(values, mask, strict=True):
            assert len(row[real].unique()) == real.sum()
            assert options.get("move", True) or (row[real].diff() == 1).all()
        evenly = (torch.arange(12) + 0.5) / mask.sum(1, keepdim=True)
        assert torch.allclose(after.clips.places[mask], evenly[mask], atol=1e-6)
        moved += (target.first != before.target.first).sum()
        shortened += (mask.sum(1) < before.clips.mask.sum(1)).sum()
    assert moved > 5
    assert bool(shortened) == (options.get("crop") != 0)


def test_a_moment_lands_anywhere_alike(make_trainer, batch):
    options = {"move-moment": {"chance": 1, "crop": 0}}
    (method,) = make_trainer(methods=["move-moment"], options=options).methods
    mask, first = torch.ones(2000, 12, dtype=torch.bool), torch.zeros(2000, dtype=torch.long)
    clips = Seq(torch.zeros(2000, 12, 1), mask, torch.zeros(2000, 12))
    target = Target(torch.tensor([[0.0, 3.0]] * 2000), first, first + 2, clips)
    after = method.augment(Batch(clips, batch.query, target, batch.scenes, batch.kinds))
    assert after.target.first.bincount().tolist() == pytest.approx([200] * 10, abs=50)


def test_proposals_cannot_be_moved():
    config = make_config({"backbone": "anchored", "methods": ["move-moment"]})
    with pytest.raises(VidwhenError, match="needs even clips"):
        choose_grid(config, [], FeatureRecord(FeatureSpec("ours", "its id"), 0, 1))
