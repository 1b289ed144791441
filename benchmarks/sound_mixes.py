"""Long recordings in which the clips of data/sounds lie over the sound of real rooms."""

import csv
from pathlib import Path

import numpy as np

from benchmarks.common import DATA
from vidwhen.media.sound import read_sound
from vidwhen.sounds.activity import RATE

BACKGROUND_LEVEL, CLIP_DECIBELS, GAPS = 0.003, (15, 30), (4, 8)


def samples_of(path):
    return np.hstack(list(read_sound(Path(path), 0, 0, RATE))).mean(axis=0)


def levels(samples):
    return samples[: len(samples) // 800 * 800].reshape(-1, 800).std(axis=1)


def clips(fold):
    """By name. Each has its file, its maker's recording, and its sound without the padding."""
    by_name = {}
    with (DATA / "sounds/clips.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["fold"] == str(fold):
                level = levels(samples := samples_of(DATA / "sounds" / row["file"]))
                first, last = np.flatnonzero(level > level.max() / 30)[[0, -1]]
                sound = samples[800 * first : 800 * (last + 1)] / level.max()
                by_name.setdefault(row["text"], []).append(sound)
    return by_name


def rooms(split):
    """Home videos, in which people move about and handle things. Each is at one median level."""
    with (DATA / f"takes/{split}.csv").open(encoding="utf-8") as file:
        names = sorted({row["video"] for row in csv.DictReader(file)})
    for name in names:
        samples = samples_of(DATA / "takes" / name)
        if (level := np.median(levels(samples))) > 1e-4:
            yield samples * BACKGROUND_LEVEL / level


def mixes(fold):
    """Two, each with five of the ten sounds: its samples, and the spans of each name."""
    random, by_name = np.random.default_rng(fold), clips(fold)
    names, backgrounds = (
        random.permutation(sorted(by_name)),
        rooms("test" if fold == 3 else "train"),
    )
    backgrounds = list(backgrounds)[(fold == 2) :: 1 + (fold < 3)]
    for half, chosen in enumerate((names[:5], names[5:])):
        events = [(str(name), sound) for name in chosen for sound in by_name[name]]
        room = np.hstack(backgrounds[half::2])
        mix, reached, spans = np.resize(room, 13 * RATE * len(events)), 0, {}
        for number in random.permutation(len(events)):
            name, sound = events[number]
            first = reached + int(random.uniform(*GAPS) * RATE)
            reached = first + len(sound)
            mix[first:reached] += (
                sound * BACKGROUND_LEVEL * 10 ** (random.uniform(*CLIP_DECIBELS) / 20)
            )
            spans.setdefault(name, []).append((first / RATE, reached / RATE))
        yield np.clip(mix[: reached + 3 * RATE], -1, 1).astype(np.float32), spans
