"""How well the fallback tagger agrees with spaCy. Needs spaCy."""

import warnings

import numpy as np

from benchmarks.common import DATA
from vidwhen.datasets.read import read_labels
from vidwhen.text.tagging import NOUN, VERB, HantaTagger, SpacyTagger, tag_sentences

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    texts = [e.text for e in read_labels(DATA / "charades/charades_sta_test.txt").examples]
    tags = [tag_sentences(texts, tagger) for tagger in (SpacyTagger(), HantaTagger())]
    theirs, ours = (np.concatenate([own[text].kinds for text in texts]) for own in tags)
    print(f"{len(ours):,} words: {np.mean(ours == theirs):.1%} are given the same class")
    for name, kind in (("nouns", NOUN), ("verbs", VERB)):
        both = np.sum((ours == kind) & (theirs == kind))
        print(f"{name}: F1 {2 * both / (np.sum(ours == kind) + np.sum(theirs == kind)):.1%}")
