import copy

import pytest
import torch


def averaged_epochs(make_trainer, scores, **options):
    """The mean that is kept, where every weight of epoch n is n. None if the weights stay."""
    trainer = make_trainer("matcher", ["swad"], {"swad": options})
    model, (swad,) = trainer.network.backbone, trainer.methods
    for epoch, score in enumerate(scores, 1):
        for offset in (-0.25, 0.25):
            for tensor in model.state_dict().values():
                tensor.fill_(epoch + offset)
            swad.after_step(model)
        trainer.end_epoch(score, epoch / len(scores))
    if not trainer.finish():
        return None
    (mean,) = torch.cat([tensor.flatten() for tensor in model.state_dict().values()]).unique()
    return float(mean)


@pytest.mark.parametrize(
    ("scores", "first", "last"),
    [
        ([10, 20, 30, 29, 30, 30], 3, 6),
        ([10, 30, 30, 30, 20, 30, 20], 2, 6),  # one bad epoch is forgiven, unless it is the last
        ([10, 30, 30, 30, 20, 20, 40, 40], 2, 4),
        ([None] * 10, 5, 10),
    ],
)
def test_the_stretch_runs_from_the_plateau_to_the_overfitting(make_trainer, scores, first, last):
    mean = averaged_epochs(make_trainer, scores, patience=2, start=0.4)
    assert mean == pytest.approx((first + last) / 2)


def test_a_score_that_never_settles_keeps_the_best_epoch(make_trainer):
    assert averaged_epochs(make_trainer, [10, 20, 30, 40, 50]) is None


def test_it_is_the_mean_of_real_steps_even_across_a_resume(make_trainer, batch):
    parts = "drn", ["swad"], {"swad": {"start": 0}}
    trainer, seen = make_trainer(*parts), []
    for step in range(4):
        trainer.step(batch, step / 4)
        trainer.end_epoch(None, (step + 1) / 4)
        seen.append(copy.deepcopy(trainer.network.state_dict()))
        snapshot, trainer = trainer.snapshot(), make_trainer(*parts)
        trainer.restore(snapshot)
    assert trainer.finish()
    kept = {n: t for n, t in trainer.network.state_dict().items() if t.is_floating_point()}
    assert any("running_mean" in name for name in kept)
    for name, tensor in kept.items():
        assert torch.allclose(tensor, sum(weights[name] for weights in seen) / 4, atol=1e-6), name
