"""How many mined negatives are no negatives, by Charades' own action classes."""

import csv
import time
import warnings

import numpy as np

from benchmarks.common import DATA
from vidwhen.datasets.negatives import mine_negatives, random_negatives
from vidwhen.datasets.read import read_labels
from vidwhen.text.tagging import NOUN, VERB, require_tagger, tag_sentences

SAME_TIME = 0.06


def timed_actions(data):
    actions = {}
    for split in ("train", "test"):
        with (data / f"charades/Charades_v1_{split}.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                entries = [entry.split() for entry in row["actions"].split(";") if entry]
                actions[row["id"]] = [(name, float(a), float(b)) for name, a, b in entries]
    return actions


def false_share(examples, partners, actions):
    """Of the labels whose times are those of one class: how often the wrong video has it too."""
    shown, false = {video: {name for name, *_ in own} for video, own in actions.items()}, []
    for example, row in zip(examples, partners, strict=True):
        start, end = example.spans[0]
        own = actions[example.video]
        names = {name for name, a, b in own if max(abs(a - start), abs(b - end)) < SAME_TIME}
        if len(names) == 1:
            false += [names <= shown[examples[other].video] for other in row if other >= 0]
    return float(np.mean(false))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    actions, tagger = timed_actions(DATA), require_tagger()
    print(f"Tagged by {tagger.name}")
    for name in ("charades-clip/train.csv", "charades/charades_sta_train.txt"):
        examples = read_labels(DATA / name).examples
        videos, texts = [e.video for e in examples], [e.text for e in examples]
        tags = list(map(tag_sentences(texts, tagger).get, texts))
        words = [set(tagged.lemmas_of(NOUN, VERB)) - {"person"} for tagged in tags]
        began = time.process_time()
        mined = mine_negatives(videos, tags)
        print(f"{name}: {len(examples):,} labels, mined in {time.process_time() - began:.1f} s")
        for kind, partners in (("mined", mined), ("random", random_negatives(videos))):
            near = [bool(words[n] & words[partners[n, r]]) for n, r in np.argwhere(partners >= 0)]
            print(
                f"  {kind}: {false_share(examples, partners, actions):.1%} show the action, "
                f"{np.mean(near):.1%} share a noun or verb, {np.mean(partners >= 0):.1%} are filled"
            )
