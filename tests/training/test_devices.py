"""What a GPU needs, run on the CPU: accumulation, mixed precision, prefetching, batched answers."""

import threading
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
import torch

from tests.made_data import MadeData
from vidwhen import VidwhenError
from vidwhen.datasets.read import read_labels
from vidwhen.localize.trained.load import open_model
from vidwhen.search.batch import answer_examples
from vidwhen.training.answering import answerer, questions
from vidwhen.training.batches import Sampler
from vidwhen.training.registry import BACKBONES, METHODS
from vidwhen.training.train import prepare, train_model


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    made = MadeData(tmp_path_factory.mktemp("made"))
    made.train = made.plain("train.csv", 60)
    return made


def fetched(ready, micro_batch, ahead):
    order, others = np.random.default_rng(0).spawn(2)
    passes = ready.sampler.passes(micro_batch)
    return ready.loader.fetch_ahead(ready.sampler.epoch(order), passes, others, ahead)


def test_accumulated_gradients_are_those_of_the_whole_batch(made):
    options = {"debias": {"balance": False}}
    job = made.job(made.train, backbone="dtsg", methods=["debias"], dropout=0, options=options)
    outcomes = []
    for micro_batch, sizes in ((None, [24]), (5, [5, 5, 5, 5, 4])):
        with prepare(job) as ready:
            parts, trainer = next(fetched(ready, micro_batch, 0)), ready.trainer
            assert [len(part.numbers) for part in parts] == sizes
            losses = trainer.step([ready.loader.assemble(trainer.network, p) for p in parts], 0)
            outcomes.append((losses, torch.cat([p.grad.flatten() for p in trainer.parameters()])))
    (whole_losses, whole), (losses, accumulated) = outcomes
    assert losses == pytest.approx(whole_losses, rel=1e-4)
    assert torch.allclose(accumulated, whole, atol=1e-5)


@pytest.mark.parametrize("micro_batch", [None, 2, 7, 9, 99])
def test_every_pass_has_equal_blocks_of_every_scene(micro_batch):
    scenes = np.arange(90) % 3
    sampler = Sampler(scenes, 21, balanced=True)
    numbers, passes = next(sampler.epoch(np.random.default_rng(0))), sampler.passes(micro_batch)
    assert sorted(np.concatenate(passes)) == list(range(21))
    for places in passes:
        assert 6 <= len(places) <= max(micro_batch or 21, 9)
        assert scenes[numbers[places]].tolist() == np.repeat([0, 1, 2], len(places) // 3).tolist()


def test_prefetching_reads_on_another_thread_and_changes_no_batch(made, monkeypatch):
    with prepare(made.job(made.train, methods=["debias"])) as ready:
        plain, dataset, threads = list(fetched(ready, 12, 0)), ready.loader.dataset, set()
        read = dataset.labelled
        monkeypatch.setattr(
            dataset, "labelled", lambda *given: threads.add(threading.get_ident()) or read(*given)
        )
        early = list(fetched(ready, 12, 2))
        assert threads and threading.get_ident() not in threads
        for ours, theirs in zip(chain(*plain), chain(*early), strict=True):
            for a, b in ((ours.true, theirs.true), (ours.wrong, theirs.wrong)):
                assert a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)

        def fail(*given):
            raise VidwhenError("the disk is gone")

        monkeypatch.setattr(dataset, "labelled", fail)
        with pytest.raises(VidwhenError, match="disk"):
            list(fetched(ready, 12, 2))


@pytest.mark.skipif(
    not torch.ops.mkldnn._is_mkldnn_bf16_supported(), reason="this CPU has no bfloat16 kernels"
)
@pytest.mark.parametrize("backbone", BACKBONES)
def test_bfloat16_gives_nearly_the_losses_of_float32(make_trainer, batch, backbone):
    methods = list(METHODS) if backbone == "vslbase" else ["debias", "scene-robust"]
    options, losses = {"debias": {"balance": False}}, {}
    for precision in ("float32", "bfloat16"):
        trainer = make_trainer(backbone, methods, options, precision=precision)
        losses[precision] = trainer.step(batch, 0.5)
        assert {weights.dtype for weights in trainer.parameters()} == {torch.float32}
    assert losses["bfloat16"] != losses["float32"]
    assert losses["bfloat16"] == pytest.approx(losses["float32"], rel=0.1, abs=0.02)


def test_batched_answers_are_those_of_the_exported_graph(made, tmp_path):
    device = {"micro_batch": 7, "prefetch": 2}
    job = made.job(made.train, backbone="vslnet", decode="consensus", weigh_lengths=True, **device)
    train_model(replace(job, keeps_history=False), tmp_path)
    model, examples = open_model(tmp_path), read_labels(made.train).examples[:17]
    batched = answerer(model, job.config)(questions(examples, job.source), 3)
    alone = answer_examples(examples, job.source, model, 3)
    ours, theirs = (
        np.array([[(m.start, m.end, m.score) for m in moments] for moments in answers])
        for answers in (batched, alone)
    )
    assert ours == pytest.approx(theirs, abs=1e-3)
