"""Sounds other than speech. The searches use the real model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vidwhen
from tests.videos import RED, add_tracks, write_cards
from vidwhen import Moment, VidwhenError, VidwhenWarning
from vidwhen.encoders.gemma.sound import SoundTower
from vidwhen.sounds.activity import MOST_SECONDS, RATE, activity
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
def test_an_event_has_tight_ends_and_is_heard_in_short_pieces(start, seconds):
    found = activity(over_hiss(20, [(start, np.tile(RUSH, seconds))]))
    assert (found.events[0][0], found.events[-1][1]) == pytest.approx(
        (start, start + seconds), abs=0.15
    )
    assert max(end - first for first, end in found.events) <= MOST_SECONDS


def test_a_steady_sound_is_background_and_silence_is_nothing():
    steady, silence = activity(over_hiss(20, [], 0.05)), activity(np.zeros(RATE, np.float32))
    assert (steady.events, steady.background) == ([], [(0, 20)])
    assert (silence.events, silence.background) == ([], [])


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
    outcome = cli("find", video, "a plain red screen beeps")
    assert outcome.status == 1 and "not listened to" in outcome.err and "no sound" in outcome.err


def test_sounds_are_found_by_example_and_guessed_by_name(tmp_path, tiny, cli, monkeypatch):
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
    assert named.status == 1 and "only ever a guess" in named.err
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
        monkeypatch.setattr(SoundTower, "embed", None)
        assert library.index([yard, porch, mute], sounds=True)["unchanged"] == 3
