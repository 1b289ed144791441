"""Listing sounds by name and from three examples, and the cost of a quiet hour.

python -m benchmarks.sounds [lists] [quiet] [tuning]

`lists` asks all ten names of two mixes of fold 3, each of which holds five. The examples are of
fold 1. A moment is right at IoU 0.5. `tuning` does the same for fold 2. `quiet` compares CPU time
with embedding everything.
"""

import sys
import tempfile
import time
import wave
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import vidwhen
from benchmarks.sound_mixes import BACKGROUND_LEVEL, clips, mixes
from vidwhen.core.spans import iou
from vidwhen.encoders.gemma.cached import unit
from vidwhen.encoders.gemma.sound import mel_spectrogram
from vidwhen.sounds.activity import RATE, STEP, activity
from vidwhen.sounds.listener import Listener, describe
from vidwhen.sounds.listening import joined, listen, prepare_listener

FOLD, EXAMPLE_FOLD, PLAIN_LINE = 3, 1, 0.75


def write(path, samples):
    path.parent.mkdir(exist_ok=True)
    with wave.open(str(path), "w") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def report(name, answers):
    """Each answer is the ranked spans, how many of them are listed, and the true ones."""

    def right(spans, truth):
        return sum(
            any(iou(np.array(span), np.array(true)) >= 0.5 for span in spans) for true in truth
        )

    listed = sum(count for _, count, _ in answers)
    hits = sum(right(spans[:count], truth) for spans, count, truth in answers)
    present = [answer for answer in answers if answer[2]]
    print(
        f"{name}: F1 {2 * hits / (listed + sum(len(truth) for *_, truth in present)):.0%}, "
        f"precision {hits / max(listed, 1):.0%}, "
        f"R@1 {np.mean([right(spans[:1], truth) for spans, _, truth in present]):.0%}, "
        f"found {np.mean([count > 0 for _, count, _ in present]):.0%}, "
        f"refused {np.mean([not count for _, count, truth in answers if not truth]):.0%}",
        flush=True,
    )


def plain(samples, examples):
    """Loud stretches, ranked by the mean and spread of their spectra, with no model."""

    def spectrum(sound):
        bands = np.log(mel_spectrogram(sound / (10 * sound.std())) + 1e-3)
        return np.r_[bands.mean(axis=0), bands.std(axis=0)]

    spans = [
        (start + first * STEP, start + stop * STEP)
        for start in range(0, len(samples) - STEP, 60 * RATE)
        for first, stop in activity(samples[start : start + 60 * RATE]).stretches
    ]
    vectors = np.array([spectrum(samples[first:stop]) for first, stop in spans])
    centre = vectors.mean(axis=0)
    for name, sounds in examples.items():
        wanted = unit(unit(np.array(list(map(spectrum, sounds))) - centre).mean(axis=0))
        fits = unit(vectors - centre) @ wanted
        yield name, np.array(spans)[np.argsort(-fits)] / RATE, int((fits >= PLAIN_LINE).sum())


def lists(folder, fold=FOLD):
    examples, answers = {name: some[::3] for name, some in clips(EXAMPLE_FOLD).items()}, {}
    for name, sounds in examples.items():
        for number, sound in enumerate(sounds):
            write(folder / name / f"{number}.wav", sound / 10)
    for number, (samples, spans) in enumerate(mixes(fold)):
        for name, *answer in plain(samples, examples):
            answers.setdefault("plain: spectra", []).append((*answer, spans.get(name, [])))
        video = vidwhen.Video(path := write(folder / f"{fold}-{number}.wav", samples), sounds=True)
        heard = joined(listen(path, video.recording.digest, video.recording.info, lambda _: None))
        blind = np.random.default_rng(0).permutation(heard.spans).tolist()
        for name in examples:
            truth = spans.get(name, [])
            answers.setdefault("blind: every sound", []).append((blind, len(blind), truth))
            for way, asked in (("name", {"text": name}), ("examples", {"like": folder / name})):
                moments = video.find(**asked, top=100)
                ranked = [(moment.start, moment.end) for moment in moments]
                answers.setdefault(f"by {way}", []).append((ranked, moments.matches, truth))
    for way, answered in answers.items():
        report(way, answered)


def quiet(folder):
    """An hour of steady noise, with a clip every three minutes."""
    random, tower = np.random.default_rng(0), prepare_listener()
    sounds = [sound for some in clips(FOLD).values() for sound in some[:2]]
    with ThreadPoolExecutor(1) as pool:
        listener, spent = Listener(tower, pool), 0
        for minute in range(60):
            samples = random.normal(0, BACKGROUND_LEVEL, 60 * RATE).astype(np.float32)
            if minute % 3 == 0:
                samples[9 * RATE :][: len(sounds[minute // 3])] += sounds[minute // 3] / 10
            began = time.process_time()
            listener.hear(samples)
            spent += time.process_time() - began
    began = time.process_time()
    for piece in samples.reshape(-1, 5 * RATE):
        describe(tower, *tower.hear(piece))
    print(f"A quiet hour: {60 * (time.process_time() - began) / spent:.0f} times as fast")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("lists", "quiet"):
            {"lists": lists, "quiet": quiet, "tuning": partial(lists, fold=2)}[part](Path(scratch))
