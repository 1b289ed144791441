"""The cut-off that best tells present from absent, in libraries of the train and val reels.

search/pipeline.py takes about this much off a library's log-odds. A sentence is present if its own
reel is among those searched, and absent if no reel there is labelled with it. Many captions fit
several clips, so the cut-offs for them come out too high.
"""

import numpy as np

from benchmarks import verdict_sets
from vidwhen.encoders.load import load_encoder
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer

SIZES, DRAWS, CUT_OFFS = (1, 2, 4, 8, 16, 24), 20, np.arange(-1, 4, 0.1)


def report(name, cases, localizer):
    random, reels = np.random.default_rng(0), list(dict.fromkeys(case.video for case in cases))
    texts = list(dict.fromkeys(case.text for case in cases))
    pairs = {case[:2] for case in cases}
    shown = np.array([[(reel, text) in pairs for reel in reels] for text in texts])
    videos = [encode_video(r, localizer.encoder, QUALITIES["balanced"]).features for r in reels]
    locators = [localizer.prepare(video) for video in videos]
    scores = np.array([[locate(text, 1)[0].score for locate in locators] for text in texts])
    seconds = np.mean([video.edges[-1] for video in videos])
    for size in SIZES:
        present, absent = [], []
        for own, labelled in list(zip(scores, shown, strict=True)) * DRAWS:
            others = random.permutation(own[~labelled])[:size]
            absent.append(others.max())
            present.append(max([random.choice(own[labelled]), *others[1:]]))
        lines = 1 / (1 + np.exp(-CUT_OFFS[:, None]))
        means = 50 * ((present >= lines).mean(axis=1) + (absent < lines).mean(axis=1))
        print(
            f"{name}, {size * seconds:.0f} s: best at {CUT_OFFS[means.argmax()]:.1f} "
            f"({means.max():.1f}), and {np.interp(0, CUT_OFFS, means):.1f} at 0"
        )


if __name__ == "__main__":
    localizer = ZeroShotLocalizer(load_encoder())
    words = verdict_sets.plain_words(("train", "val"))
    report("plain words", [case for case in words if case.present], localizer)
    report(
        "captions",
        [case for case in verdict_sets.captions("train") if case.present][::3],
        localizer,
    )
