"""Teaching names from one recording."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vidwhen
from tests.videos import BLUE, GREEN, RED, write_cards
from vidwhen.core.spans import iou
from vidwhen.datasets.labels import Example
from vidwhen.datasets.splits import cross_validate_in_time
from vidwhen.localize.trained.load import open_model
from vidwhen.localize.trained.taught import name_key

STARTS = (4, 27, 52, 73, 99, 124)
COMES, GOES = "Otto comes", "Otto goes"


def spans(moments):
    return np.array([(moment.start, moment.end) for moment in moments])


def test_two_names_that_differ_only_in_direction(cli, tmp_path):
    """Both are a red card. What comes before and after tells them apart."""
    cards = [(0, 3, RED), (3, 11, BLUE), (11, 14, RED)]
    events = [(start + a, start + b, colour) for start in STARTS for a, b, colour in cards]
    video = write_cards(tmp_path / "a.mp4", 150, [*events, (143, 147, GREEN)], rate=2)
    truth = {COMES: [(s, s + 3) for s in STARTS], GOES: [(s + 11, s + 14) for s in STARTS]}
    rows = [f"a.mp4,{a},{b},{name}" for name, true in truth.items() for a, b in true[:4]]
    (tmp_path / "labels.csv").write_text("\n".join(["video,start,end,text", *rows]))
    model = tmp_path / "model"
    assert "Learned" in cli("train", tmp_path / "labels.csv", "--out", model).out

    for name, true in truth.items():
        every = vidwhen.find(video, name.upper(), model=model, all=True)
        assert iou(spans(every), np.array(true)).min() > 0.7
        (part,) = vidwhen.find(video, name, model=model, all=True, start=98, end=114)
        assert (part.start, part.end) == (every[4].start, every[4].end)
        assert part.score == pytest.approx(every[4].score, abs=1e-3)
    for other in ("a plain green screen", "a dog"):
        assert vidwhen.find(video, other, model=model) == vidwhen.find(video, other)

    (tmp_path / "more.csv").write_text(
        "video,start,end,text\n"
        f"a.mp4,143,147,Vera is home\na.mp4,7,15,Otto eats\na.mp4,99,102,{COMES}"
    )
    tuned, flags = tmp_path / "tuned", ("--start-from", model, "--epochs", 1)
    assert "kept as it was" in cli("train", tmp_path / "more.csv", "--out", tuned, *flags).err
    for name in truth:
        before, after = (vidwhen.find(video, name, model=m, all=True) for m in (model, tuned))
        assert before == after
    assert all(
        open_model(tuned).localizer_for(text).folder for text in ("Vera is home", "otto eats")
    )
    held = b"".join(path.read_bytes() for path in tuned.iterdir()).replace(b"\0", b"").lower()
    assert b"vera is" not in held and b"otto eats" not in held and b"data:image" not in held
    assert "The worst misses" in (tmp_path / "tuned.report.html").read_text()

    (model / "taught.npz").write_bytes(b"")
    cli("find", video, COMES, "--model", model).assert_refused("taught.npz")


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), min_size=2), st.integers(2, 5))
def test_stretches_of_time_hold_each_moment_once_and_none_that_is_trained_on(steps, folds):
    own = [tuple(pair) for pair in np.cumsum(steps).reshape(-1, 2).tolist()]
    splits = cross_validate_in_time([Example("a", "a dog", tuple(own), "")], folds)
    assert sorted(span for _, (held,) in splits for span in held.spans) == own
    for (kept,), (held,) in splits:
        assert iou(np.array(kept.spans), held.stretch).max() == 0


def test_a_name_is_known_in_any_spelling():
    assert name_key("The  Otto, comes!") == name_key("otto comes")
    assert name_key("camera A") != name_key("camera")
