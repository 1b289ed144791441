import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.videos import RED, write_cards
from vidwhen.core.spans import Moment, iou
from vidwhen.datasets.labels import Example
from vidwhen.evaluation import intervals
from vidwhen.evaluation.lists import count_matches
from vidwhen.evaluation.metrics import Conventions, score_queries

spans = st.tuples(st.integers(0, 20), st.integers(1, 10)).map(lambda p: (p[0], sum(p)))
queries = st.lists(
    st.tuples(st.lists(spans, min_size=1, max_size=4), st.lists(spans, max_size=12)),
    min_size=1,
    max_size=6,
)
VISITS = [(10 * n, 10 * n + 4) for n in range(6)]


def split(asked):
    examples = [Example("v", "a dog", tuple(truths), "", 30) for truths, _ in asked]
    return examples, [[Moment("v", *span, 0.9) for span in own] for _, own in asked]


def scored(cli, folder, lines, *flags):
    spellings = ["gate.mp4,{},{},a car passes,60", "./gate.mp4,{},{},A car  passes.,60"]
    rows = [spellings[n % 2].format(*span) for n, span in enumerate(VISITS)]
    (folder / "l.csv").write_text("\n".join(["video,start,end,text,duration", *rows]))
    answers = ({"video": "gate.mp4", "text": "a car passes", "moments": own} for own in lines)
    (folder / "p.jsonl").write_text("\n".join(map(json.dumps, answers)))
    return cli("eval", folder / "l.csv", "--predictions", folder / "p.jsonl", *flags)


@pytest.mark.parametrize("lines", [1, 6])
def test_six_visits_are_one_query_and_a_perfect_answer_scores_100(cli, tmp_path, lines):
    outcome = scored(cli, tmp_path, [VISITS] * lines, "--json")
    report = outcome.json
    assert (report["queries"], report["metrics"]["R1@0.7"], outcome.err) == (1, 100, "")
    assert list(report["list"]["metrics"].values()) == [100, 100, 100, 0]
    assert report["list"]["blind"]["every 4 s"]["right"] == 3


def test_the_list_counts_false_alarms_repeats_and_misses(cli, tmp_path):
    moments = [[0, 4, 0.9], [0, 3, 0.9], [10, 14, 0.8], [26, 28, 0.6], [30, 34, 0.4]]
    listed = scored(cli, tmp_path, [moments], "--json").json["list"]
    assert listed["metrics"] == {"precision": 50, "recall": 33.33, "F1": 40, "count_error": 2}
    assert scored(cli, tmp_path, [moments], "--json", "--min-score", 0.3).json["list"]["right"] == 3
    late = scored(cli, tmp_path, [moments], "--json", "--from", 9, "--to", "0:40").json["list"]
    assert (late["labelled"], late["listed"], late["right"]) == (3, 2, 1)
    assert "blind: every 4 s" in scored(cli, tmp_path, [moments]).out
    scored(cli, tmp_path, [moments], "--from", 58).assert_refused("no label from 0:58")


def test_a_benchmarks_rows_stay_apart(cli, tmp_path):
    (tmp_path / "sta.txt").write_text("A 0 4##a dog.\nA 10 14##a dog.\n")
    line = json.dumps({"video": "A", "text": "a dog.", "moments": [[0, 4, 1]]})
    (tmp_path / "p.jsonl").write_text(f"{line}\n{line}")
    report = cli("eval", tmp_path / "sta.txt", "--predictions", tmp_path / "p.jsonl", "--json").json
    assert (report["queries"], report["metrics"]["R1@0.5"], "list" in report) == (2, 50, False)


def test_more_than_ten_matches_are_all_scored(cli, tmp_path):
    events = [(8 * n + 2, 8 * n + 6, RED) for n in range(12)]
    write_cards(tmp_path / "a.mp4", 96, events, rate=2)
    rows = "".join(f"a.mp4,{start},{end},a plain red screen\n" for start, end, _ in events)
    (tmp_path / "l.csv").write_text("video,start,end,text\n" + rows)
    assert cli("eval", tmp_path / "l.csv", "--json").json["list"]["right"] == 12
    assert cli("eval", tmp_path / "l.csv", "--json", "--from", 64).json["list"]["right"] == 4


@given(queries)
def test_matches_are_paired_off_as_a_plain_search_pairs_them(asked):
    for (truths, given_spans), counts in zip(
        asked, count_matches(*split(asked), Conventions(), 0.5), strict=True
    ):
        overlaps = iou(np.reshape(given_spans, (-1, 1, 2)), sorted(truths))
        right = 0
        while overlaps.size and overlaps.max() >= 0.5:
            match, truth = np.unravel_index(overlaps.argmax(), overlaps.shape)
            overlaps[match], overlaps[:, truth], right = 0, 0, right + 1
        assert counts.tolist() == [len(truths), len(given_spans), right]


@given(queries, st.sampled_from([0, 0.3, 1]))
def test_queries_score_together_as_they_do_alone_after_nms(asked, nms):
    together = score_queries(*split(asked), Conventions(nms=nms))
    for number, (truths, own) in enumerate(asked):
        kept = greedy(own, nms)[:10]
        for name, values in score_queries(*split([(truths, kept)]), Conventions()).items():
            assert together[name][number] == pytest.approx(values[0])


def test_with_many_videos_the_normal_interval_is_the_bootstraps(monkeypatch):
    random = np.random.default_rng(0)
    ratios = {"": (100.0 * random.integers(3, size=900), random.integers(1, 5, size=900))}
    videos = [str(n // 3) for n in range(900)]
    drawn = intervals.ratio_intervals(ratios, videos)[""]
    monkeypatch.setattr(intervals, "_MOST_RESAMPLED", 10)
    assert intervals.ratio_intervals(ratios, videos)[""] == pytest.approx(drawn, abs=0.3)


def greedy(spans, most):
    """NMS, written out plainly."""
    kept = []
    for span in spans:
        if all(iou(span, other) <= most for other in kept):
            kept.append(span)
    return kept
