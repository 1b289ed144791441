"""The footage that the training-free localizer is fitted to. None of it is a test set.

Only the reels are real. The others stand in for footage that has no labels to tune on.
"""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.common import DATA
from vidwhen.core.blocks import BLOCK_SECONDS, BLOCK_TICKS, Block, Signals
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.read import read_labels
from vidwhen.encoders.load import load_encoder
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.localize.zero_shot.proposals import Proposals
from vidwhen.localize.zero_shot.take import Take


@dataclass(frozen=True)
class Reel:
    video: VideoFeatures
    sentences: np.ndarray
    spans: np.ndarray

    def clip(self, number):
        return self.video.vectors[
            (self.video.times >= self.spans[number, 0]) & (self.video.times < self.spans[number, 1])
        ]


def reels(split, quality="balanced"):
    encoder, labels = load_encoder(), read_labels(DATA / "reels" / f"{split}.csv")
    by_video = defaultdict(list)
    for example in labels.examples:
        by_video[labels.require_video_file(example)].append(example)
    return [
        Reel(
            encode_video(path, encoder, QUALITIES[quality]).features,
            np.array([example.text for example in examples]),
            np.array([example.spans[0] for example in examples]),
        )
        for path, examples in by_video.items()
    ]


def _video(vectors, seconds, cuts):
    edges = np.concatenate([[0], np.cumsum(seconds)])
    vectors = np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)
    return VideoFeatures(
        edges, edges[:-1] + np.diff(edges) / 2, vectors.astype("f4"), np.array(cuts, "f4")
    )


def _log_uniform(random, low, high, size=None):
    return np.exp(random.uniform(np.log(low), np.log(high), size))


def quick_cuts(reel, random):
    """A few shots, made somewhat alike by a setting that they share."""
    return _shots(reel, random, lambda count: np.full(count, random.uniform(0, 0.7)))


def one_scene(reel, random):
    """Shots as alike as those within a real clip (a cosine near 0.8), and the odd cutaway."""
    return _shots(
        reel, random, lambda count: (random.random(count) < 0.8) * random.uniform(0.6, 1.2)
    )


def _shots(reel, random, shares_of_setting):
    """Each lasts 1 to 5 seconds, and has its own sentence."""
    clips = [n for n in random.permutation(len(reel.spans)) if len(reel.clip(n))]
    setting, *shots = (random.choice(reel.clip(n)) for n in clips[: random.integers(5, 11)])
    seconds = _log_uniform(random, 1, 5, len(shots))
    vectors = np.array(shots) + shares_of_setting(len(shots))[:, None] * setting
    video = _video(vectors, seconds, random.uniform(0.5, 1, len(shots)))
    spans = np.column_stack([video.edges[:-1], video.edges[1:]])
    return Reel(video, reel.sentences[clips[1 : len(shots) + 1]], spans)


def several_shots(reel, random):
    """One scene again, in which each moment goes on through a few cuts."""
    scene, count = one_scene(reel, random), 3
    shown = np.repeat(scene.video.vectors, count, axis=0)
    shown += 0.2 * random.choice(reel.video.vectors, len(shown))
    video = _video(shown, _log_uniform(random, 1, 4, len(shown)), np.full(len(shown), 0.9))
    edges = video.edges[::count]
    return Reel(video, scene.sentences, np.column_stack([edges[:-1], edges[1:]]))


def fixed_camera(reel, random):
    """One unchanging scene, into which clips fade for 1.5 to 60 seconds, with no cut."""
    scene, *events = [n for n in random.permutation(len(reel.spans)) if len(reel.clip(n))][:4]
    backdrop, vectors, seconds, spans = random.choice(reel.clip(scene)), [], [], []

    def add(shown, length):
        count = max(1, round(length / 6))
        seconds.extend([length / count] * count)
        for _ in range(count):
            vectors.append(backdrop + shown + 0.12 * random.choice(reel.video.vectors))

    for event in events:
        add(0, _log_uniform(random, 3, 200))
        start = sum(seconds)
        add(random.uniform(0.8, 1.5) * reel.clip(event).mean(axis=0), _log_uniform(random, 1.5, 60))
        spans.append((start, sum(seconds)))
    add(0, _log_uniform(random, 3, 40))
    video = _video(vectors, seconds, np.zeros(len(seconds)))
    return Reel(video, reel.sentences[events], np.array(spans))


def repeats(reel, random):
    """One event that comes three times, with or without cuts. Any of the three is right."""
    scene, event = [n for n in random.permutation(len(reel.spans)) if len(reel.clip(n))][:2]
    backdrop = random.choice(reel.clip(scene))
    shown = backdrop + random.uniform(0.5, 1.5) * reel.clip(event).mean(axis=0)
    vectors = np.array([backdrop, shown] * 3 + [backdrop])
    vectors = vectors + 0.12 * random.choice(reel.video.vectors, 7)
    seconds = _log_uniform(random, 2, 12, 7) * ([2.5, 1] * 3 + [2.5])
    video = _video(vectors, seconds, np.full(7, random.integers(2)))
    return Reel(video, reel.sentences[[event]], video.edges[1:-1].reshape(1, 3, 2))


def _ridge_curves(random):
    """(example, frames, curve) for Charades videos, a second a frame, by none of the test's actors.

    Their features have no text encoder, so a ridge regression from words, fitted to other videos,
    gives the curve. It is scaled like the encoder's within one take.
    """
    with (DATA / "charades/Charades_v1_test.csv").open(encoding="utf-8") as file:
        actors = {row["id"]: row["subject"] for row in csv.DictReader(file)}
    tested = read_labels(DATA / "takes/test.csv").examples
    held = {actors.get(Path(example.video).stem) for example in tested}
    examples = read_labels(DATA / "charades-clip" / "train.csv").examples
    examples = [e for e in examples if actors[e.video] not in held and e.spans[0][0] < e.duration]
    frames = {
        video: np.load(DATA / "charades-clip" / "features" / f"{video}.npy").astype("f4")
        for video in {example.video for example in examples}
    }
    stems = [{word[:4] for word in re.findall("[a-z]+", e.text.lower())} for e in examples]
    vocabulary = sorted(set().union(*stems))
    words = np.array([[stem in sentence for stem in vocabulary] for sentence in stems], "f4")
    shifts = []
    for example in examples:
        rows, (start, end) = frames[example.video], example.spans[0]
        shifts.append(rows[min(int(start), len(rows) - 1) : int(end) + 1].mean(0) - rows.mean(0))
    folds = np.unique([example.video for example in examples], return_inverse=True)[1] % 5
    sentences = np.zeros_like(shifts)
    for fold in range(5):
        x, y = words[folds != fold], np.array(shifts)[folds != fold]
        ridge = np.linalg.solve(x.T @ x + 30 * np.eye(len(vocabulary)), x.T @ y)
        sentences[folds == fold] = words[folds == fold] @ ridge

    for number in random.permutation(len(examples)):
        curve = ((rows := frames[examples[number].video]) @ sentences[number]).astype("f8")
        curve *= _log_uniform(random, 0.005, 0.02) / (curve.std() + 1e-9)
        yield examples[number], rows, curve - curve.mean() + 0.04


def single_takes(random):
    """(take, curve, true span), as if it had been looked at closely and nothing moved."""
    for example, rows, curve in _ridge_curves(random):
        times, still = np.arange(len(rows)) + 0.01, np.zeros(BLOCK_TICKS, "f4")
        video = _video(rows[:1], [min(example.duration, len(rows))], [0])
        blocks = []
        for number, first in enumerate(range(0, len(rows), BLOCK_SECONDS)):
            part, signals = slice(first, first + BLOCK_SECONDS), [still] * len(Signals._fields)
            blocks.append(Block(number, Signals(*signals), times[part], rows[part], rows[part]))
        take = Take(video, blocks)
        start, end = example.spans[0]
        yield take, take.curve(np.r_[0, curve]), (start, min(end, example.duration))


def long_shots(random):
    """(candidates, curve, true span) of the same videos, as the index has a shot."""
    for example, rows, curve in _ridge_curves(random):
        seconds = random.uniform(0.6, 1.4, max(2, round(example.duration / 4)))
        edges = np.concatenate([[0], np.cumsum(seconds)]) * example.duration / seconds.sum()
        middles = np.minimum((edges[:-1] + edges[1:]) / 2, len(rows) - 1).astype(int)
        unbroken, (start, end) = np.zeros(len(seconds) - 1), example.spans[0]
        candidates = Proposals(edges, unbroken, unbroken)
        yield candidates, curve[middles], (start, min(end, example.duration))
