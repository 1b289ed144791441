"""Speed and word errors on synthesised speech, beside another checkout's.

python -m benchmarks.transcription CHECKOUT

CHECKOUT is a folder that holds an earlier release. It needs the espeak-ng command.
"""

import csv
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, VIDWHEN, cold_cache, run
from tests.videos import add_tracks
from vidwhen.media.sound import read_sound
from vidwhen.speech.whisper import RATE, fetch_whisper
from vidwhen.text.words import lower_words

LINES, PAUSES = 30, (0.5, 1, 0.5, 4)


def speak(folder, name, texts):
    parts = []
    for number, text in enumerate(texts):
        command = ("espeak-ng", "-v", "en-us", "-s", "140", "-w", folder / "line.wav", "--", text)
        subprocess.run(command, check=True)
        parts += [np.hstack(list(read_sound(folder / "line.wav", 0, 0, RATE)))[0]]
        parts += [np.zeros(int(RATE * PAUSES[number % len(PAUSES)]), np.float32)]
    return add_tracks(None, folder / name, np.hstack(parts)), sum(map(len, parts)) / RATE


def word_errors(truth, heard):
    """The fewest words to change, add or drop."""
    places = row = np.arange(len(heard) + 1)
    for word in truth:
        row = np.r_[row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (np.array(heard) != word))]
        row = np.minimum.accumulate(row - places) + places
    return row[-1]


def transcribe(recording, code):
    with cold_cache() as environment:
        library = Path(environment["VIDWHEN_HOME"], "library")
        environment |= {"VIDWHEN_SENTENCE_ENCODER": "none", "PYTHONPATH": f"{code}/src"}
        flags = ("--speech", "--library", library)
        done = run(*VIDWHEN, "index", recording, *flags, environment=environment)
        with closing(sqlite3.connect(library / "library.sqlite")) as db:
            lines = db.execute("SELECT text FROM lines ORDER BY start").fetchall()
    return done, lower_words(" ".join(text for (text,) in lines))


if __name__ == "__main__":
    fetch_whisper()
    with (DATA / "charades/Charades_v1_test.csv").open(encoding="utf-8") as file:
        texts = [row["script"] for row in csv.DictReader(file)][:LINES]
    truth = lower_words(" ".join(texts))
    with tempfile.TemporaryDirectory() as scratch:
        recording, seconds = speak(Path(scratch), "talk.wav", texts)
        short, _ = speak(Path(scratch), "short.wav", texts[:1])
        for name, code in (("that checkout", sys.argv[1]), ("this code", os.getcwd())):
            transcribe(short, code)  # so that its models are downloaded and prepared
            done, heard = transcribe(recording, code)
            print(
                f"{name}: {seconds:.0f} s of speech in {done.seconds:.1f} s, "
                f"{done.peak_megabytes:.0f} MB, "
                f"{word_errors(truth, heard) / len(truth):.1%} word errors",
                flush=True,
            )
