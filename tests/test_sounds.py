"""Sounds other than speech. The searches use the real model."""

import errno

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vidwhen
from tests.videos import RED, add_tracks, write_cards
from vidwhen import Moment, VidwhenError, VidwhenWarning
from vidwhen.core.errors import collecting_warnings
from vidwhen.encoders.gemma import load
from vidwhen.encoders.gemma.sound import SoundTower
from vidwhen.runtime import hub
from vidwhen.sounds.activity import RATE, STEP_SECONDS, activity
from vidwhen.sounds.events import MOST_STEPS, events
from vidwhen.sounds.listener import describe, hear_evenly
from vidwhen.sounds.matching import Calibration
from vidwhen.sounds.wording import asks_about_sound

TIMES = np.arange(RATE) / RATE
BEEPS = 0.2 * np.sin(2 * np.pi * 1500 * TIMES) * (TIMES % 0.25 < 0.15)
RUSH = np.random.default_rng(1).normal(0, 0.1, RATE)


def over_hiss(seconds, placed, level=0.001):
    samples = np.random.default_rng(0).normal(0, level, round(seconds * RATE))
    for start, sound in placed:
        samples[round(start * RATE) :][: len(sound)] += sound
    return samples.astype(np.float32)


@given(st.floats(0.5, 8), st.integers(1, 7))
def test_a_loud_stretch_has_tight_ends(start, seconds):
    ((first, stop),) = activity(over_hiss(20, [(start, np.tile(RUSH, seconds))])).stretches
    ends = first * STEP_SECONDS, stop * STEP_SECONDS
    assert ends == pytest.approx((start, start + seconds), abs=0.05)


@given(st.lists(st.tuples(st.integers(1, 200), st.integers(0, 4)), min_size=1, max_size=6))
def test_events_are_short_and_hold_each_loud_step_once(runs):
    kinds = np.repeat([1, *(kind for _, kind in runs)], [1, *(length for length, _ in runs)])
    held = np.zeros(len(kinds), int)
    for first, stop in events(np.eye(5, dtype="f4")[kinds], kinds > 0):
        held[first:stop] += 1
        assert kinds[first] and kinds[stop - 1] and stop - first <= MOST_STEPS
    assert held.max() == 1 and held[kinds > 0].all()


def test_events_part_where_the_sound_changes_and_not_at_each_pause():
    ticks = np.tile([1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], 5)
    kinds = np.r_[ticks[:-14], [0] * 4, [2] * 40, [3] * 30]
    assert events(np.eye(4, dtype="f4")[kinds], kinds > 0) == [(0, 61), (65, 105), (105, 135)]


@pytest.mark.parametrize(
    ("fits", "found"), [((0.79, 0.74), 0), ((0.95, 0.74, 0.7), 2), ((0.81, 0.7), 1)]
)
def test_one_sure_match_lets_weaker_ones_be_listed(fits, found):
    scores = Calibration(line=0.8, lift=0.09, scale=0.05, goes_on=1).scores(np.array(fits))
    assert sum(score >= 0.5 for score in scores) == found
    assert scores == sorted(set(scores), reverse=True)


def test_a_quiet_sound_is_heard_as_the_same_sound_is_when_loud():
    tower, sound = load.load_sound_tower(), over_hiss(1, [(0, BEEPS)])
    loud, quiet = (describe(tower, *hear_evenly(tower, sound * gain)) for gain in (4, 0.01))
    assert loud @ quiet > 0.995 > loud @ describe(tower, *tower.hear(sound * 0.01))


def test_a_steady_sound_is_background_and_silence_is_nothing():
    steady, silence = activity(over_hiss(20, [], 0.05)), activity(np.zeros(RATE, np.float32))
    assert (steady.stretches, steady.background) == ([], [(0, 500)])
    assert (silence.stretches, silence.background) == ([], [])


@pytest.mark.parametrize(
    ("sentence", "is_heard"),
    [
        *((text, True) for text in ("the dog barks", "a dog is barking at the gate", "a siren")),
        *((text, True) for text in ("the phone rings", "the sound of rain", "a cat meows.")),
        *((text, False) for text in ("tree bark", "two crows on a wire", "she puts on a ring")),
        *((text, False) for text in ("a person sneezes", "a man drinks a beer", "a barking dog")),
    ],
)
def test_which_sentences_can_only_be_heard(sentence, is_heard):
    assert asks_about_sound(sentence) == is_heard


def test_a_sound_is_never_found_from_the_picture(tmp_path, cli):
    video = write_cards(tmp_path / "mute.mp4", 9, [(3, 6, RED)], rate=2)
    assert cli("find", video, "a plain red screen").status == 0
    for sentence in ("a plain red screen beeps", "un chien aboie"):
        outcome = cli("find", video, sentence)
        assert outcome.status == 1 and "was not listened to" in outcome.err
        assert "no sound" in outcome.err
    assert "listened" not in cli("find", video, "un gato duerme").err


def test_sounds_are_found_by_example_by_name_and_by_labels(tmp_path, tiny, cli, monkeypatch):
    placed = [(5, BEEPS), (20, RUSH), (59.5, BEEPS), (66, BEEPS)]  # one lies across two chunks
    yard = add_tracks(None, tmp_path / "yard.wav", over_hiss(70, placed))
    mute = write_cards(tmp_path / "mute.mp4", 8, [], rate=2)
    porch = add_tracks(mute, tmp_path / "porch.mkv", over_hiss(8, [(2, BEEPS)]))
    (tmp_path / "examples").mkdir()
    example = add_tracks(None, tmp_path / "examples/a.wav", over_hiss(2, [(0.5, BEEPS)]))

    def middles(moments, video=yard):
        assert all(moment.matched == "sound" for moment in moments)
        return [round(m.start + m.end) / 2 for m in moments if m.found and m.video == str(video)]

    with pytest.warns(VidwhenWarning, match="not listened to.*Add --sounds"):
        assert not vidwhen.find(porch, like=example)
    assert middles(vidwhen.find(yard, like=example, sounds=True, all=True)) == [5.5, 60, 66.5]
    moment = Moment(str(yard), 5, 6, 1, "sound")
    assert middles(vidwhen.find(yard, like=moment, all=True)) == [60, 66.5]
    named = cli("find", yard, "an alarm beeps", "--json")
    best = named.json["moments"][0]
    assert "A name misses most sounds" in named.err
    assert best["matched"] == "sound" and round(best["start"]) in (5, 59, 66)

    with vidwhen.Library(tmp_path / "library") as library:
        library.index(porch)
        with pytest.warns(VidwhenWarning, match="1 of the recordings searched was not listened"):
            assert not library.search(like=example)
        assert library.index([yard, porch, mute], sounds=True)["indexed"] == 3
        listed = library.search(like=example.parent, all=True)
        assert (middles(listed), middles(listed, porch)) == ([5.5, 60, 66.5], [2.5])
        assert set(library.search(like=example, top=4)) == set(listed)
        library.check()
        with pytest.raises(VidwhenError, match="at most 60 s"):
            library.search(like=yard)
        monkeypatch.setattr(SoundTower, "hear", None)
        library.add_label(library.recording_at(porch).digest, 2, 3, "our oven")
        with collecting_warnings():  # in a video, these words mean something seen
            assert all(m.matched != "sound" for m in library.search("our oven", all=True))
        library.add_label(library.recording_at(yard).digest, 4.8, 6.1, "Our oven.")
        taught = [m for m in library.search("our oven", all=True) if m.matched == "sound"]
        assert (middles(taught), middles(taught, porch)) == ([5.5, 60, 66.5], [2.5])
        assert library.index([yard, porch, mute], sounds=True)["unchanged"] == 3


@pytest.mark.parametrize("lacking", ["network", "disk"])
def test_a_model_that_cannot_be_had_is_named_with_its_size(
    lacking, tmp_path, tiny, cli, monkeypatch
):
    def download(*_):
        raise OSError(errno.ENOSPC, "No space left") if lacking == "disk" else ConnectionError()

    monkeypatch.setattr(load, "tower_folder", lambda tower: tmp_path / tower)
    monkeypatch.setattr(hub, "download", download)
    mute = write_cards(tmp_path / "mute.mp4", 4, [], rate=2)
    video = add_tracks(mute, tmp_path / "porch.mkv", over_hiss(4, []))
    cause = "disk" if lacking == "disk" else "connection"
    cli("find", video, "a dog barks", "--sounds").assert_refused(cause, "embeddinggemma", "1.5 GB")
    assert cli("find", video, "a card", "--json").json["moments"]
