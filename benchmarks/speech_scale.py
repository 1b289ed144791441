"""A search of a large library's transcripts, against one of its pictures alone.

python -m benchmarks.speech_scale FOLDER

FOLDER is the library that `library_scale` left. A copy of it is given a line of Charades' scripts
every six seconds, with that line's real embedding, perturbed.
"""

import csv
import json
import shutil
import sys
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.archive import NOISE
from benchmarks.common import DATA, run
from vidwhen.core.progress import silent
from vidwhen.library.db.passages import PassageStore
from vidwhen.library.db.store import Store
from vidwhen.library.db.transcripts import store_cues
from vidwhen.speech import passages
from vidwhen.speech.cues import Cue
from vidwhen.speech.embedding import sentence_encoder

LINE_SECONDS, TEXTS = 6, 1000


def add_speech(folder):
    with (DATA / "charades/Charades_v1_train.csv").open(encoding="utf-8") as file:
        texts = [row["script"].split(".")[0] for row in csv.DictReader(file)][:TEXTS]
    encoder, random = sentence_encoder(silent), np.random.default_rng(0)
    real = encoder.centred(encoder.tower.embed(texts))
    with closing(Store(folder)) as store:
        kept = PassageStore(store, f"{encoder.id}:{passages.VERSION}")
        kept.adopt()
        for digest, seconds in store.rows("SELECT digest, duration FROM recordings"):
            starts = range(0, int(seconds), LINE_SECONDS)
            drawn = random.integers(len(texts), size=len(starts))
            cues = [Cue(at, at + 4, texts[n]) for at, n in zip(starts, drawn, strict=True)]
            noise = random.standard_normal(real[drawn].shape, np.float32) / real.shape[1] ** 0.5
            vectors = real[drawn] + NOISE * noise
            with store.writing():
                store_cues(store, digest, "inside", None, cues)
                encoding, _ = kept.begin(digest, "made")
                kept.add(encoding, 0, cues, vectors / np.linalg.norm(vectors, axis=1)[:, None])
                kept.finish(digest, encoding)


if __name__ == "__main__":
    pictures = Path(sys.argv[1]).absolute()
    if not (both := pictures.with_name(f"{pictures.name}-speech")).exists():
        add_speech(aside := shutil.copytree(pictures, both.with_suffix(".part")))
        aside.rename(both)
    for name, folder in (("pictures", pictures), ("pictures and transcripts", both)):
        done = run(sys.executable, "-m", "benchmarks.library_scale", folder, "measure")
        median, high, peak = json.loads(done.output)
        print(f"{name}: median {median:.0f} ms, 95th percentile {high:.0f} ms, {peak:.0f} MB")
