from dataclasses import replace

import numpy as np
import pytest

from tests.made_data import CLIPS, MadeData
from vidwhen import VidwhenError
from vidwhen.datasets.read import read_labels
from vidwhen.features.sources import PublishedFeatures
from vidwhen.training.batches import Sampler
from vidwhen.training.extra_labels import describe_extra, extra_labels
from vidwhen.training.train import prepare


@pytest.fixture
def made(tmp_path):
    made = MadeData(tmp_path / "data")
    made.train = made.plain("train.csv", 30)
    return made


def actions(made, spans, videos=range(30)):
    rows = [(f"v{n}.mp4", *span, "holds", CLIPS, "Moon") for n in videos for span in spans]
    return [str(made.table("extra.csv", rows))]


def test_they_are_never_validated_on_and_bring_in_no_other_video(made):
    made.plain("test.csv", 5)
    job = made.job(made.train, extra=actions(made, [(0, 2), (4, 7), (1, 9)], range(35)), batch=9)
    with prepare(job) as ready:
        samples, protocol = ready.loader.dataset.samples, ready.manifest.training["protocol"]
        batches = list(ready.sampler.epoch(np.random.default_rng(0)))
    held = [samples[number].example for number in ready.validation.numbers]
    trained = [samples[number].example for number in np.concatenate(batches)]
    counts = [protocol[f"{kind}_labels"] for kind in ("training", "validation", "extra")]
    assert counts == [27, 3, 54]
    assert [len(batch) for batch in batches] == [27] * 3
    assert "holds" not in {example.text for example in held}
    videos = {example.video for example in job.examples} - {example.video for example in held}
    assert {example.video for example in trained} == videos
    assert {e.spans for e in trained if e.text == "holds"} == {((0, 2),), ((4, 7),)}
    assert {example.scene for example in trained} == {"Hall", "Kitchen", "Yard"}


def test_they_keep_out_of_a_stretch_that_is_held_out(made):
    job = made.job(made.train, extra=actions(made, [(0, 2), (5, 7), (9, 11)], [0]))
    held = [replace(job.examples[0], stretch=(6, 12))]
    found = extra_labels(job.config, job.source, job.examples, held)
    assert [example.spans for example in found] == [((0, 2),)]


def test_a_file_of_other_videos_is_refused_and_a_bad_row_may_be_skipped(made):
    job = made.job(made.train, extra=actions(made, [(0, 2)], [77]))
    with pytest.raises(VidwhenError, match="none of the extra labels"):
        describe_extra(job.config, job.source, job.examples, [])
    extra = actions(made, [(0, 2), (5, 4)])
    with pytest.raises(VidwhenError, match="30 of 60 rows"):
        describe_extra(made.job(made.train, extra=extra).config, job.source, job.examples, [])
    config = made.job(made.train, extra=extra, skip_bad_extra=True).config
    with pytest.warns(match="skipped 30"):
        assert describe_extra(config, job.source, job.examples, []).startswith("30 of 30")


@pytest.mark.filterwarnings("ignore:.*skipped")
def test_charades_actions_bring_in_no_test_actor(made, data):
    actions = data / "charades/Charades_v1_test.csv"
    actor = dict(line.split(",")[:2] for line in actions.read_text().splitlines() if "," in line)
    train, test = (read_labels(data / f"charades-clip/{n}.csv").examples for n in ("train", "test"))
    config = made.job(made.train, extra=[str(actions)]).config
    found = extra_labels(config, PublishedFeatures(data / "charades-clip/features"), train, [])
    assert len(found) > 2 * len(train)
    assert not {actor[e.video] for e in found} & {actor[e.video] for e in test}


def test_a_videos_labels_go_in_one_batch_and_each_once():
    windows = np.random.default_rng(0).permutation(np.arange(60) // 4)
    sampler = Sampler(np.zeros(60, int), 12, False, windows=windows)
    batches = list(sampler.epoch(np.random.default_rng(0)))
    assert sorted(np.concatenate(batches)) == list(range(60))
    assert [len(set(windows[batch])) for batch in batches] == [3] * 5
