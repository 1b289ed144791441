"""Speech on any track or channel. A stand-in for Whisper names the loudest pitch that it hears."""

from contextlib import suppress
from functools import partial

import numpy as np
import pytest

from tests.videos import add_tracks, write_recording
from vidwhen.media.probe import probe_recording
from vidwhen.speech import transcripts
from vidwhen.speech.cues import Word

WORDS = {300: "bring the yellow umbrella", 500: "la la la", 700: "it is cold today"}
TIMES = np.arange(3 * 48_000) / 48_000
QUIET = 0 * TIMES


def says(pitch, level=0.3):
    return level * np.sin(2 * np.pi * pitch * TIMES) * ((TIMES >= 1) & (TIMES < 2))


VOICE, MUSIC, OTHER = says(300), says(500, 0.9), says(700)
HUM = 0.9 * np.sin(2 * np.pi * 500 * TIMES)


@pytest.fixture
def listened(monkeypatch):
    calls = []

    class Ear:
        workers = 1

        def fixed_language(self, named):
            return "en"

        def transcribe(self, samples, language, likely):
            calls.append(len(samples))
            pitch = np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)
            loud = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 2) / 16_000
            return [Word(loud[0], loud[-1], WORDS[round(pitch, -2)])]

    monkeypatch.setattr(transcripts, "_load_whisper", Ear)
    return calls


def transcribed(path, digest):
    return transcripts.transcribe(path, digest, probe_recording(path), lambda _: None)


@pytest.mark.parametrize(
    ("sounds", "pitches", "listenings"),
    [
        ([[VOICE, VOICE / 2]], [300], 1),
        ([[VOICE, -VOICE]], [300], 1),
        ([[QUIET], [VOICE]], [300], 1),
        ([[QUIET] * 3 + [VOICE] + [QUIET] * 2], [300], 1),
        ([[QUIET] * 8 + [VOICE]], [300], 1),
        ([[HUM, VOICE / 30]], [300], 1),
        ([[MUSIC, MUSIC], [VOICE / 30]], [300, 500], 2),
        ([[VOICE], [OTHER], [VOICE / 3]], [300, 700], 2),
        ([[VOICE], [says(310)]], [300], 2),  # two microphones that hear one line unalike
        ([[QUIET, QUIET]], [], 0),
    ],
)
def test_each_voice_is_heard_once_wherever_it_is(tmp_path, listened, sounds, pitches, listenings):
    cues = transcribed(write_recording(tmp_path / "a.mov", range(75), sounds), tmp_path.name[::-1])
    assert sorted(cue.text for cue in cues) == sorted(WORDS[pitch] for pitch in pitches)
    assert all((cue.start, cue.end) == pytest.approx((1, 2), abs=0.11) for cue in cues)
    assert len(listened) == listenings


def test_a_run_that_is_always_stopped_at_once_still_ends(tmp_path, listened):
    sound = np.tile(np.pad(VOICE[::3], (0, 27 * 16_000)), 5).astype(np.float32)
    path = add_tracks(None, tmp_path / "a.wav", sound)
    info = probe_recording(path)

    def stop_at_the_first_news(seconds, told):
        told.append(seconds)
        if len(told) > 1:
            raise TimeoutError

    for _ in range(6):
        with suppress(TimeoutError):
            transcripts.transcribe(path, "stopped", info, partial(stop_at_the_first_news, told=[]))
    cues = transcripts.cached_transcript("stopped", info, None)
    assert [cue.start for cue in cues] == pytest.approx([1, 31, 61, 91, 121], abs=0.1)
    assert len(listened) == 5
