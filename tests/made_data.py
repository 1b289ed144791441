"""Generated features and labels whose biases are known."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidwhen.core.spans import iou
from vidwhen.datasets.read import read_labels
from vidwhen.features.sources import PublishedFeatures
from vidwhen.localize.trained.load import open_model
from vidwhen.search.batch import answer_examples
from vidwhen.training.config import make_config
from vidwhen.training.train import TrainJob

VERBS = ("opens", "washes", "throws", "holds")
NOUNS = ("door", "cup", "book", "towel")
CLIPS, WIDTH, LENGTH = 12, 16, 3


@dataclass
class MadeData:
    """Videos of 12 rows, each with four 3-second slots. A verb is a direction in the features."""

    folder: Path

    def __post_init__(self):
        self.random, self.count = np.random.default_rng(0), 0
        self.features, self.glove = self.folder / "features", self.folder / "glove.txt"
        self.features.mkdir(parents=True)
        words = ("a", "person", "the", *VERBS, *NOUNS)
        vectors = np.eye(len(words), dtype=int)
        lines = (f"{w} {' '.join(map(str, v))}\n" for w, v in zip(words, vectors, strict=True))
        self.glove.write_text("".join(lines))

    def video(self, verbs, strength=1.0, noise=0.2):
        rows = self.random.normal(0, noise, (CLIPS, WIDTH))
        rows[np.arange(CLIPS), np.repeat(verbs, LENGTH)] += strength
        return rows

    def label(self, rows, slot, verb, noun, scene=""):
        name, self.count = f"v{self.count}", self.count + 1
        np.save(self.features / f"{name}.npy", rows.astype("f4"))
        text = f"a person {VERBS[verb]} the {NOUNS[noun]}"
        return name, LENGTH * slot, LENGTH * (slot + 1), text, CLIPS, scene

    def table(self, name, labels):
        with (self.folder / name).open("w", newline="") as file:
            header = ("video", "start", "end", "text", "duration", "scene")
            csv.writer(file).writerows([header, *labels])
        return self.folder / name

    def plain(self, name, count, scenes=("Hall", "Kitchen", "Yard")):
        labels = []
        for number in range(count):
            verbs, (slot, noun) = self.random.permutation(4), self.random.integers(4, size=2)
            scene = scenes[number % len(scenes)]
            labels.append(self.label(self.video(verbs), slot, verbs[slot], noun, scene))
        return self.table(name, labels)

    def settings(self, **more):
        small = {"clips": CLIPS, "words": 8, "width": 16, "batch": 24, "epochs": 2, "dropout": 0.1}
        return small | {"learning_rate": 5e-3, "glove": str(self.glove), "device": "cpu"} | more

    def job(self, labels, **settings):
        config = make_config(self.settings(**settings))
        return TrainJob(config, PublishedFeatures(self.features), read_labels(labels).examples)

    def recall(self, model, labels):
        examples, source = read_labels(labels).examples, PublishedFeatures(self.features)
        answers = answer_examples(examples, source, open_model(model), 1)
        spans = [(best.start, best.end) for (best,) in answers]
        return np.mean(iou(spans, [example.spans[0] for example in examples]) >= 0.5)
