"""Finding what is said, by its words, by its meaning and by both.

python -m benchmarks.speech_meaning [scripts] [topics]

`scripts` makes one recording of Charades' scripts, and asks the descriptions that other people
wrote of each. `topics` asks short topics that share no word with their lines (model-labelled).
"""

import csv
import itertools
import sys
from pathlib import Path

import numpy as np

from benchmarks.common import DATA
from vidwhen.core.progress import silent
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.core.video import Recording, VideoInfo
from vidwhen.search.speech import RecordingSpeech
from vidwhen.speech import meaning
from vidwhen.speech.cues import Cue
from vidwhen.speech.embedding import sentence_encoder
from vidwhen.speech.stemming import stems
from vidwhen.speech.text_match import Phrase

LABELS = Path(__file__).with_name("labels")
SCRIPTS, DIGEST = 300, "0" * 64


def searches(cues):
    """By each way's name: from a sentence to its moments."""
    encoder, words = sentence_encoder(silent), stems([cue.text for cue in cues])
    passages = meaning.Passages.embed(encoder, DIGEST, cues, lambda _: None)
    info = VideoInfo(cues[-1].end, 0, 0, 0, "", True, False, 0, None)

    def by_meaning(text):
        return meaning.Meaning(encoder, text).moments(passages, len(passages.cues))

    return {
        "words": lambda text: Phrase(text).moments(DIGEST, cues, words),
        "meaning": by_meaning,
        "both": RecordingSpeech(Recording(DIGEST, "talk", False, info), cues).hits,
    }


def is_on(moments, start, end):
    return bool(moments) and moments[0].start < end and start < moments[0].end


def is_found(moments):
    return bool(moments) and moments[0].score >= MATCH_SCORE


def scripts():
    with (DATA / "charades/Charades_v1_test.csv").open(encoding="utf-8") as file:
        rows = list({row["script"]: row for row in csv.DictReader(file)}.values())[:SCRIPTS]
    cues = [Cue(10 * n, 10 * n + 6, row["script"]) for n, row in enumerate(rows)]
    asked = [
        (text, cue)
        for row, cue in zip(rows, cues, strict=True)
        for text in row["descriptions"].split(";")
        if text.strip() and text.strip().lower() != cue.text.strip().lower()
    ]
    print(f"{len(asked)} descriptions that are no copy of their script. Blind: {1 / SCRIPTS:.1%}")
    for name, search in searches(cues).items():
        right = [is_on(search(text), cue.start, cue.end) for text, cue in asked]
        print(f"  {name}: R@1 {np.mean(right):.1%}", flush=True)


def topics():
    """Half of them are said, with small talk between, and then the other half."""
    with (LABELS / "topics.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["half"] == "report"]
    filler = itertools.cycle((LABELS / "small-talk.txt").read_text("utf-8").splitlines())
    found, refused = {}, {}
    for said, absent in ((rows[::2], rows[1::2]), (rows[1::2], rows[::2])):
        cues, spans = [], []
        for row in said:
            first = len(cues) + 2
            for text in (next(filler), next(filler), *row["lines"].split("|")):
                cues.append(Cue(3 * len(cues), 3 * len(cues) + 2.5, text))
            spans.append((cues[first].start, cues[-1].end))
        for name, search in searches(cues).items():
            for row, span in zip(said, spans, strict=True):
                moments = search(f"they talk about {row['topic']}")
                found.setdefault(name, []).append(is_found(moments) and is_on(moments, *span))
            answers = (search(f"they talk about {row['topic']}") for row in absent)
            refused.setdefault(name, []).extend(not is_found(answer) for answer in answers)
    print(f"{len(rows)} topics")
    for name, right in found.items():
        print(f"  {name}: found {np.mean(right):.1%}, refused {np.mean(refused[name]):.1%}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("scripts", "topics"):
        {"scripts": scripts, "topics": topics}[part]()
