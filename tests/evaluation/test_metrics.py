import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.core.spans import Moment
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.datasets.read import read_labels
from vidwhen.evaluation.bias import find_rare, move_moment
from vidwhen.evaluation.metrics import Conventions, score_queries
from vidwhen.evaluation.report import evaluate
from vidwhen.text.tagging import NOUN, Tagged

spans = st.tuples(st.integers(0, 20), st.integers(1, 10)).map(lambda p: (p[0], sum(p)))


def score(truths, answers, duration=None, **conventions):
    example = Example("v", "a dog", tuple(truths), "row 1", duration)
    moments = [Moment("v", *span, 1 - rank / 20) for rank, span in enumerate(answers)]
    scores = score_queries([example], [moments], Conventions(**conventions))
    return {name: values[0] for name, values in scores.items()}


@given(st.lists(spans, min_size=1, max_size=3), st.lists(spans, max_size=8))
def test_recall_rises_with_n_and_falls_with_iou(truths, answers):
    got = score(truths, answers, 30)
    assert got["R5@0.5"] >= got["R1@0.5"] >= got["dR1@0.5"]
    assert got["R1@0.3"] >= got["R1@0.5"] >= got["R1@0.7"]
    assert all(0 <= value <= 1 for value in got.values())
    assert set(score(truths, truths, 30).values()) == {1}


def test_each_convention_changes_what_it_should():
    assert [score([(0, 0.6)], [(0, 0.1 + 0.2)], tie=tie)["R1@0.5"] for tie in (">=", ">")] == [1, 0]
    assert [score([(5, 25)], [(5, 10)], 10, clamp=c)["mIoU"] for c in (True, False)] == [1, 0.25]
    crowded = [(20, 30)] * 5 + [(0, 5)]
    assert [score([(0, 5)], crowded, nms=nms)["R5@0.5"] for nms in (None, 0.5)] == [0, 1]
    assert score([(10, 20)], [(12, 21)], 100)["dR1@0.5"] == pytest.approx(0.98 * 0.99)


def test_intervals_draw_whole_videos_and_comparisons_are_paired():
    examples = [Example(f"v{n // 50}", "a dog", ((0, 5),), "") for n in range(200)]
    answers = [[Moment("", 0, 5 if n < 100 else 1, 1)] for n in range(200)]
    report = evaluate(examples, answers, Conventions(), rival=answers)
    assert (report["metrics"]["R1@0.5"], report["intervals"]["R1@0.5"]) == (50, [0, 100])
    assert report["comparison"]["intervals"]["R1@0.5"] == [0, 0]


def test_moment_detr_scores_what_its_authors_published(data, cli):
    folder = data / "qvhighlights"
    files = folder / "highlight_val_release.jsonl", folder / "moment_detr_val_predictions.jsonl"
    metrics = cli("eval", files[0], "--predictions", files[1], "--json").json["metrics"]
    assert [metrics[name] for name in ("R1@0.5", "R1@0.7", "mAP")] == [53.94, 34.84, 32.20]


@pytest.mark.parametrize(
    ("name", "share", "metric", "expected"),
    [
        ("charades/charades_sta_test.txt", 0.3, "R1@0.5", 30.65),
        ("charades-cd/charades_test_ood.json", 0.3, "R1@0.5", 10.04),
        ("activitynet/val_2.json", 1, "mIoU", 34.57),
    ],
)
@pytest.mark.filterwarnings("ignore:.*skipped 3 of 3375 rows")
def test_known_blind_scores(data, name, share, metric, expected):
    examples = read_labels(data / name).examples
    answers = [[Moment(e.video, 0, share * e.duration, 1)] for e in examples]
    got = 100 * score_queries(examples, answers, Conventions())[metric].mean()
    assert got == pytest.approx(expected, abs=0.03)


def test_predictions_are_matched_to_labels_and_a_gap_is_refused(cli, tmp_path):
    labels, path = tmp_path / "labels.csv", tmp_path / "p.jsonl"
    labels.write_text("video,start,end,text,split\na,0,4,a dog,test\nb,5,9,a cat,train\n")
    lines = [
        json.dumps({"video": video, "text": text, "moments": [{"start": start, "end": start + 4}]})
        for video, text, start in (("b", "a cat", 5), ("a", "a dog", 0))
    ]
    path.write_text("\n".join(lines))
    assert cli("eval", labels, "--predictions", path, "--json").json["metrics"]["mIoU"] == 100
    path.write_text(lines[1])
    cli("eval", labels, "--predictions", path).assert_refused("row 3", "no prediction")
    report = cli("eval", labels, "--predictions", path, "--split", "Test", "--tie", ">", "--json")
    assert report.json["conventions"] == {"tie": ">", "clamp": True, "nms": None, "split": "Test"}


def test_nine_is_rare_and_ten_is_common():
    tags = {word: Tagged([NOUN], [word], [0], [0]) for word in ("cup", "door", "yak")}
    assert find_rare(list(tags), {"cup": 9, "door": 10}, tags).tolist() == [True, False, True]


@given(spans, st.integers(0, 99))
def test_a_moved_moment_keeps_its_frames(span, seed):
    edges = np.arange(31.0)
    video = VideoFeatures(edges, edges[:-1], edges[:-1, None], np.zeros(30))
    moved, (new,) = move_moment(video, [span], np.random.default_rng(seed))
    assert new != span
    assert moved.between(*new).vectors.ravel().tolist() == list(range(*span))
