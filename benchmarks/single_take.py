"""Ideas for single-take footage that need no labels, each as a change to the similarity curve.

There are only 44 sentences, so a difference under about 15 points is noise.
"""

import re
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import DATA
from vidwhen.core.spans import iou
from vidwhen.datasets.read import read_labels
from vidwhen.encoders.load import load_encoder
from vidwhen.features.quality import QUALITIES
from vidwhen.features.sources import RawVideos, locate_videos
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.spans import SpanScorer
from vidwhen.media.probe import probe
from vidwhen.media.stills import still_at


def subject_vectors(path, times, encoder):
    """Of the part of each frame that differs most from the video's median frame."""
    info, vectors = probe(path), []
    frames = np.array([still_at(path, info, time, 360) for time in times])
    backdrop = np.median(frames, axis=0)
    for frame in frames:
        change = np.abs(frame - backdrop).sum(axis=2) ** 2 + 1e-6
        sides = []
        for profile in (change.sum(axis=0), change.sum(axis=1)):
            middle = np.average(np.linspace(0, 1, len(profile)), weights=profile).clip(0.3, 0.7)
            sides.append(np.array([middle - 0.3, middle + 0.3]) * len(profile))
        box = tuple(np.array(sides).T.ravel().clip(0).astype(int))
        crop = Image.fromarray(frame).crop(box).resize((encoder.info.side,) * 2)
        vectors.append(encoder.embed_frame(np.asarray(crop)))
    return np.array(vectors)


def main():
    encoder = load_encoder()
    localizer = ZeroShotLocalizer(encoder)
    source, subjects, hits = RawVideos(encoder, QUALITIES["balanced"]), {}, {}
    for example in locate_videos(read_labels(DATA / "charades-videos/labels.csv")):
        video, sentence = source.load(example), encoder.embed_text(example.text)
        if example.video not in subjects:
            subjects[example.video] = subject_vectors(Path(example.video), video.times, encoder)
        curve, scorer = localizer.curves(video)(example.text), SpanScorer(video, localizer.params)
        motion = np.linalg.norm(np.gradient(video.vectors, axis=0), axis=1)
        curves = {
            "as it is": curve,
            "plus change between frames": curve + curve.std() * motion / motion.std(),
            "plus its own rise": curve + np.gradient(curve),
            "with the subject's region": (curve + subjects[example.video] @ sentence) / 2,
        }
        for name, own in curves.items():
            (best,) = scorer.best(own, 1)
            hits.setdefault(name, []).append(iou(best, example.spans[0]) >= 0.5)
    for name, own in hits.items():
        print(f"{name}: R@1 at IoU 0.5 {np.mean(own):.1%}")

    texts = [e.text for e in read_labels(DATA / "charades-clip/all.csv").examples]
    ordered = [bool(re.search(r"\b(then|after|before)\b", text)) for text in texts]
    print(f"Charades sentences that order two events: at most {np.mean(ordered):.1%}")


if __name__ == "__main__":
    main()
