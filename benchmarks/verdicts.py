"""How often what is there is found, and what is not is refused, on each kind of footage.

python -m benchmarks.verdicts [--verify] [--reels N] [--plot docs/reliability.png]

Nothing is fitted to these sets. A guess that never sees the video scores 50, and an AUC of 0.5.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import binomtest

import vidwhen
from benchmarks import verdict_sets
from benchmarks.fit_relevance import auc, summary
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.core.verdict import CLEAR_MATCH, CLEAR_MISS
from vidwhen.encoders.load import load_encoder
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.params import RELEASE_0_1

BINS = (0, 0.15, CLEAR_MISS, MATCH_SCORE, CLEAR_MATCH, 0.85, 1.01)
UNVERIFIED = ("reels: nouns of captions",)  # large, and its labels are the noisiest

open_video = cache(vidwhen.Video)


def scores(cases, verify=False):
    return np.array([open_video(c.video).find(c.text, 1, verify=verify)[0].score for c in cases])


def baselines(cases):
    """The score of whole sentences alone, and the bare maximum cosine."""
    encoder = load_encoder()
    localizer = ZeroShotLocalizer(encoder, RELEASE_0_1)

    @cache
    def watched(path):
        video = encode_video(path, encoder, QUALITIES["balanced"]).features
        return localizer.prepare(video), video.vectors

    whole = [watched(case.video)[0](case.text, 1)[0].score for case in cases]
    cosines = [(watched(case.video)[1] @ encoder.embed_text(case.text)).max() for case in cases]
    return np.array(whole), np.array(cosines)


def clear_verdicts(own, truth):
    clear = (own < CLEAR_MISS) | (own >= CLEAR_MATCH)
    right = (own >= MATCH_SCORE) == truth
    return f"{right[clear].mean():.0%} right of {clear.mean():.0%}"


def draw(results, path):
    """A reliability diagram for each set, with 90% intervals and each bin's count."""
    figure = Figure(figsize=(9, 6.2), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for axes, (name, (own, truth)) in zip(panels.flat, results.items(), strict=True):
        axes.axvspan(CLEAR_MISS, CLEAR_MATCH, color="#f5a623", alpha=0.15, linewidth=0)
        axes.plot([0, 1], [0, 1], color="#9aa0a6", linestyle=":")
        bins = np.digitize(own, BINS)
        for members in (bins == number for number in np.unique(bins)):
            test = binomtest(int(truth[members].sum()), int(members.sum()))
            x, (low, high) = own[members].mean(), test.proportion_ci(0.9, "wilson")
            axes.plot([x, x], [low, high], color="#1f3a5f", alpha=0.4)
            axes.plot(x, test.statistic, "o", color="#1f3a5f")
            axes.annotate(test.n, (x, test.statistic), (5, -9), textcoords="offset points", size=8)
        axes.set(title=name, xlim=(-0.03, 1.08), ylim=(-0.08, 1.05))
    figure.supxlabel(
        'Score of the best moment. The band is "possibly"; numbers are counts of cases.'
    )
    figure.supylabel("Share that is really there")
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "--verify", action="store_true", help="add its column, in about half an hour"
    )
    parser.add_argument("--reels", type=int, help="ask only a seeded sample of the test reels")
    parser.add_argument("--plot", type=Path)
    options, results = parser.parse_args(), {}
    header = ["Set", "Cases", "Cosine's AUC", "Whole sentences only", "Default", "Clear verdicts"]
    header += ["`--verify`"] * options.verify
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    reels = verdict_sets.sample_of_test_reels(options.reels)
    for name, every in verdict_sets.reported().items():
        cases = [case for case in every if case.video in reels or not name.startswith("reels")]
        truth, own = np.array([case.present for case in cases]), scores(cases)
        whole, cosines = baselines(cases)
        row = [name, str(len(cases)), f"{auc(cosines, truth):.2f}"]
        row += [summary(each - MATCH_SCORE, truth) for each in (whole, own)]
        row.append(clear_verdicts(own, truth))
        if options.verify and name not in UNVERIFIED:
            row.append(summary(scores(cases, verify=True) - MATCH_SCORE, truth))
        print("|", " | ".join(row), "|", flush=True)
        results[name] = own, truth
    if options.plot:
        draw(results, options.plot)
