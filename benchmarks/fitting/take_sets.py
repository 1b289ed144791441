"""The continuous footage that the localizer is fitted to. None of it is a test set.

It is the train split of the takes, the bottle camera, the people camera's first three visits and
the car camera. The tables in labels/ add model-labelled brief events, lasting states and cars.
"""

import csv
from collections import defaultdict
from dataclasses import dataclass

from benchmarks import verdict_sets
from benchmarks.common import DATA
from vidwhen.core.blocks import block_numbers
from vidwhen.encoders.load import load_encoder
from vidwhen.features.close_look import CloseLook
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer

LABELS = verdict_sets.LABELS
TUNED_UNTIL = {"one-by-one-person-detection": 74.4}


@dataclass(frozen=True)
class Case:
    stem: str
    text: str
    spans: list


def read_cases(*paths):
    spans = defaultdict(list)
    for path in paths:
        with path.open(newline="") as file:
            for row in csv.DictReader(file):
                stem = row["video"].rpartition("/")[2].removesuffix(".mp4")
                start, end, last = float(row["start"]), float(row["end"]), TUNED_UNTIL.get(stem)
                if last is None or start < last - 1:
                    spans[stem, row["text"]].append((start, min(end, last or end)))
    return [Case(*key, found) for key, found in spans.items()]


def tuning_sets():
    return {
        "takes": read_cases(DATA / "takes/train.csv"),
        "brief": read_cases(LABELS / "brief-events.csv"),
        "cameras": read_cases(DATA / "cameras/labels.csv", LABELS / "cars.csv"),
        "lasting": read_cases(LABELS / "lasting.csv"),
    }


class Footage:
    """Each video's features and blocks."""

    def __init__(self, params, quality="balanced"):
        self.encoder, self._videos, self.sets = load_encoder(), {}, tuning_sets()
        self.scorer = ZeroShotLocalizer(self.encoder, params)
        stems = {case.stem for cases in self.sets.values() for case in cases}
        stems |= {case.video.stem for case in verdict_sets.verdicts("takes/train-verdicts.csv")}
        look = CloseLook(self.encoder, quality)
        for stem in sorted(stems):
            paths = (DATA / folder / f"{stem}.mp4" for folder in ("takes/videos", "cameras"))
            path = next(path for path in paths if path.exists())
            video = encode_video(path, self.encoder, QUALITIES[quality])
            end = TUNED_UNTIL.get(stem, video.features.edges[-1])
            blocks = look.blocks(video.recording, block_numbers(0, end))
            self._videos[stem] = video.features.between(0, end), blocks

    def traits(self, text):
        return self.scorer.event(text).traits

    def localizers(self, params, seen=True):
        scorer = ZeroShotLocalizer(self.encoder, params)
        return {
            stem: scorer.take_localizer(video, blocks if seen else ())
            for stem, (video, blocks) in self._videos.items()
        }
