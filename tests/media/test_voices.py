"""Speech on any track or channel. A stand-in for Whisper names the loudest pitch that it hears."""

import json

import numpy as np
import pytest

from tests.videos import write_recording
from vidwhen.media.probe import probe_recording
from vidwhen.speech import transcripts, vad
from vidwhen.speech.cues import Word
from vidwhen.speech.transcript_cache import TranscriptCache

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

        def encode(self, samples):
            return samples

        def transcribe(self, samples, language):
            calls.append(len(samples))
            pitch = np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)
            return [Word(0, len(samples) / 16_000, WORDS[round(pitch, -2)])]

    def any_sound(samples):
        return np.float32(samples.reshape(-1, vad.FRAME).std(axis=1) > 0.01)

    monkeypatch.setattr(vad, "speech_chances", any_sound)
    monkeypatch.setattr(transcripts, "fetch_whisper", lambda *_: None)
    monkeypatch.setattr(transcripts, "load_whisper", lambda _: Ear())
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


@pytest.mark.parametrize(("sounds", "count"), [([[OTHER]], 1), ([[OTHER], [VOICE]], 2)])
def test_an_older_transcript_is_kept_unless_it_left_tracks_out(tmp_path, listened, sounds, count):
    path, digest = write_recording(tmp_path / "a.mov", range(75), sounds), f"older{count}"
    (older := TranscriptCache(digest, None).folder / "000000.json").parent.mkdir(parents=True)
    older.write_text(json.dumps([3, [[1, 2, WORDS[700]]]]))
    assert len(transcribed(path, digest)) == len(transcribed(path, digest)) == count
    assert len(listened) == (0 if count == 1 else 2)
