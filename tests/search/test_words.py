"""How an answer is put to people."""

import numpy as np
import pytest

import vidwhen
from tests.videos import write_cards
from vidwhen import Answer, Moment
from vidwhen.cli.terminal import print_moments


def printed(capsys, *moments, **about):
    print_moments("x", Answer(moments, **about))
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize(
    ("score", "near", "heading", "row"),
    [
        (0.65, 0, 'Found: "x"', "0.65 match"),
        (0.5, 0, 'Found: "x"', "0.50 match a bottle, but no cat"),
        (0.499999, 1, 'Possibly: "x". Add --verify', "0.49 guess a bottle, but no cat"),
        (0.29, 0, 'Not here: "x"', "0.29 guess a bottle, but no cat"),
    ],
)
def test_a_row_is_a_match_exactly_when_it_is_found(capsys, score, near, heading, row):
    moment = Moment("a.mp4", 0, 1, score, shows=("a bottle",), lacks=("a cat",))
    lines = printed(capsys, moment, near_misses=near)
    assert lines[0].startswith(heading) and lines[2].endswith(row)


def test_an_encoder_with_no_verdict_only_ranks(capsys):
    heading, _, row = printed(capsys, Moment("a.mp4", 0, 1, 0.9), calibrated=False)
    assert heading.startswith("Ranked only") and row.endswith("0.90")


def test_words_are_credited_to_the_screen_or_the_speaker(capsys):
    rows = printed(
        capsys,
        Moment("a", 0, 1, 0.9, "screen-text", "EXIT"),
        Moment("a", 2, 3, 0.9, "speech", "Go.", speaker="Ann"),
    )
    assert rows[2].endswith('match on screen: "EXIT"') and rows[3].endswith('Ann said: "Go."')


def test_rough_spans_of_a_file_that_is_away_are_not_counted(capsys):
    moments = Moment("a", 0, 2, 0.9), Moment("b", 0, 90, 0.9, missing=True, rough=True)
    answer = Answer(moments).to_json()
    assert (answer["matches"], answer["total_seconds"], answer["uncounted"]) == (1, 2, 1)
    assert "1 match, 2.0 s in all. 1 rough span is not counted" in printed(capsys, *moments)[-1]
    assert Answer(moments[1:]).found


def test_a_box_is_drawn_in_a_still(tmp_path):
    video = write_cards(tmp_path / "a.mp4", 1, [])
    plain, boxed = (vidwhen.still(video, 0, 101, box=box) for box in (None, (0, 0.5, 1, 0.8)))
    rows = np.flatnonzero((plain != boxed).any(axis=(1, 2)))
    assert rows[[0, -1]].tolist() == [50, 80]
