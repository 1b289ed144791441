"""The shipped pipeline's accuracy on every kind of footage, beside a blind guess and a plain one.

python -m benchmarks.accuracy [SET...] [--verify] [--cases FILE] [--write]

`--write` puts the table in docs/results.md. The blind guess and the plain baseline get the window
and the threshold that do best on the labels being scored, which flatters them.
"""

import argparse
import json
import re
import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.stats import mannwhitneyu

import vidwhen
from benchmarks import plain
from benchmarks.common import DATA
from benchmarks.footage import ffmpeg
from benchmarks.verdict_sets import captions, verdicts
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.datasets.queries import as_queries
from vidwhen.datasets.read import read_labels
from vidwhen.evaluation.lists import count_matches, summarise_counts
from vidwhen.evaluation.metrics import Answer, Conventions, score_queries
from vidwhen.evaluation.report import evaluate
from vidwhen.features.durations import with_durations
from vidwhen.localize.zero_shot import params

RESULTS = Path(__file__).parents[1] / "docs/results.md"
TABLE = re.compile(r"(?<=<!-- accuracy -->\n).*?(?=<!-- /accuracy -->)", re.DOTALL)
HEADER = ("Footage", "Tuned on", "System", "R@1", "List F1", "Verdict (found, refused)", "AUC")
RULES = Conventions()
LEFT_OUT = Path(__file__).with_name("fitting") / "left-out.json"


class Footage(NamedTuple):
    title: str
    tuned_on: str
    labels: str
    verdicts: str | None = None
    """Without a table, each reel is asked its own captions and those of the next."""
    left_out: bool = False
    """Whether each camera is searched with weights that were fitted to the others."""


OUTDOOR = "outdoor/labels.csv", "outdoor/verdicts.csv"
SETS = {
    "reels": Footage("Reels", "no", "reels/test.csv"),
    "homes": Footage("Homes", "no", "takes/test.csv", "takes/test-verdicts.csv"),
    "falls": Footage("Falls", "no", "falls/labels.csv", "falls/verdicts.csv"),
    "cameras": Footage("Cameras", "**in part**", "cameras/labels.csv", "cameras/verdicts.csv"),
    "outdoor": Footage("Outdoor", "other cameras", *OUTDOOR, left_out=True),
    "dark": Footage("Outdoor, darkened", "other cameras", *OUTDOOR, left_out=True),
}
DARKENED = ("aboda-4", "intel-person-bicycle-car", "shanghaitech-01-0014", "trail-chimps")
NIGHT = "scale='min(480,iw)':-2,lutrgb=r=val/6:g=val/6:b=val/6,format=yuv420p,noise=c0s=9:c0f=t"


def darkened(path):
    target = Path.home() / ".cache/vidwhen-benchmarks/dark" / path.name
    return ffmpeg(target, "-i", path, "-vf", NIGHT, "-an", "-preset", "veryfast", "-threads", 1)


def camera_of(path):
    """Two of the outdoor videos are from one camera."""
    return re.sub(r"-\d{4}$", "", path.stem)


def questions(name):
    """Each labelled video and sentence once, the file of each, and the cases for the verdict."""
    footage, labels = SETS[name], read_labels(DATA / SETS[name].labels)
    labels.examples = with_durations(labels)
    asked = [(e, labels.require_video_file(e)) for e in as_queries(labels).examples]
    cases = verdicts(footage.verdicts) if footage.verdicts else captions("test")
    if name == "dark":
        asked = [(e, darkened(path)) for e, path in asked if path.stem in DARKENED]
        cases = [c._replace(video=darkened(c.video)) for c in cases if c.video.stem in DARKENED]
    return *zip(*asked, strict=True), cases


def fitted_without(path):
    """In this context, the default weights are those that never saw this video's camera."""
    weights = json.loads(LEFT_OUT.read_bytes())[camera_of(path)]
    return patch.object(params, "DEFAULT", replace(params.DEFAULT, things=weights))


def answer(video, text, every, verify):
    """A sentence that is refused, as one with a negation may be, has no moment."""
    try:
        return video.find(text, 1, all=every, verify=verify)
    except vidwhen.VidwhenError as error:
        print(error, file=sys.stderr)
        return []


def ask(listed, ranked, left_out, verify):
    """For (file, sentence) pairs: every match of those `listed`, and the best of those `ranked`."""
    matches, best = {}, {}
    for path in dict.fromkeys(path for path, _ in ranked):
        with fitted_without(path) if left_out else nullcontext():
            video = vidwhen.Video(path)
            for pairs, answers in ((ranked, best), (listed, matches)):
                texts = list(dict.fromkeys(text for other, text in pairs if other == path))
                answers |= {(path, t): answer(video, t, answers is matches, verify) for t in texts}
    return matches, best


def recall(examples, answers):
    return 100 * score_queries(examples, answers, RULES)["R1@0.5"].mean()


def f1(examples, answers, threshold):
    return summarise_counts(count_matches(examples, answers, RULES, threshold))["metrics"]["F1"]


def found_and_refused(scores, present, threshold):
    return 100 * np.mean(scores[present] >= threshold), 100 * np.mean(scores[~present] < threshold)


def auc(scores, present):
    wins = mannwhitneyu(scores[present], scores[~present]).statistic
    return wins / present.sum() / (~present).sum()


def verdict_cells(scores, present, threshold):
    found, refused = found_and_refused(scores, present, threshold)
    return (
        f"{(found + refused) / 2:.1f} ({found:.0f}, {refused:.0f})",
        f"{auc(scores, present):.2f}",
    )


def plain_cells(examples, files, cases, present):
    curves = [plain.curve(path, e.text) for path, e in zip(files, examples, strict=True)]
    recalls, lists = [], []
    for seconds in plain.WINDOW_SECONDS:
        answers = [[Answer(*window) for window in plain.windows(c, seconds)] for c in curves]
        thresholds = np.quantile([a.score for row in answers for a in row], np.linspace(0, 1, 21))
        recalls.append(recall(examples, answers))
        lists += [f1(examples, answers, threshold) for threshold in thresholds]
    peaks = np.array([plain.curve(case.video, case.text).max() for case in cases])
    threshold = max(peaks, key=lambda peak: sum(found_and_refused(peaks, present, peak)))
    return f"{max(recalls):.1f}", f"{max(lists):.1f}", *verdict_cells(peaks, present, threshold)


@cache
def answers_for(name, verify):
    """The set's queries, their files, its verdicts' cases, and vidwhen's answers to them all."""
    examples, files, cases = questions(name)
    asked = [(path, example.text) for path, example in zip(files, examples, strict=True)]
    return (
        examples,
        files,
        cases,
        *ask(asked, asked + [case[:2] for case in cases], SETS[name].left_out, verify),
    )


def rows_for(name, verify=False):
    examples, files, cases, matches, best = answers_for(name, verify)
    asked = [(path, example.text) for path, example in zip(files, examples, strict=True)]
    present = np.array([case.present for case in cases])
    report = evaluate(examples, [best[pair] for pair in asked], RULES, min_score=MATCH_SCORE)
    low, high = report["intervals"]["R1@0.5"]
    ours = (
        f"{report['metrics']['R1@0.5']:.1f} ({low:.0f} to {high:.0f})",
        f"{f1(examples, [matches[pair] for pair in asked], MATCH_SCORE):.1f}",
        *verdict_cells(
            np.array([max((m.score for m in best[c[:2]]), default=0) for c in cases]),
            present,
            MATCH_SCORE,
        ),
    )
    blind_recall = max(metrics["R1@0.5"] for metrics in report["blind"].values())
    blind_f1 = max(guess["metrics"]["F1"] for guess in report["list"]["blind"].values())
    title = f"{SETS[name].title} ({len(examples)}, {len(cases)})"
    return [
        (title, SETS[name].tuned_on, "**vidwhen**", *ours),
        ("", "", "plain", *plain_cells(examples, files, cases, present)),
        ("", "", "blind", f"{blind_recall:.1f}", f"{blind_f1:.1f}", "50", "0.5"),
    ]


def cases_of(name, verify):
    """Every answer beside its truth, to see what went wrong."""
    examples, files, cases, matches, best = answers_for(name, verify)

    def brief(moments):
        return [[round(value, 2) for value in (m.start, m.end, m.score)] for m in moments]

    for path, example in zip(files, examples, strict=True):
        answers = {"best": best[path, example.text], "listed": matches[path, example.text]}
        asked = {"set": name, "video": path.name, "text": example.text, "spans": example.spans}
        yield asked | {key: brief(found) for key, found in answers.items()}
    for case in cases:
        asked = {"set": name, "video": case.video.name, "text": case.text, "present": case.present}
        yield asked | {"best": brief(best[case[:2]])}


def line(cells):
    return f"| {' | '.join(cells)} |\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(SETS))
    parser.add_argument("--cases", type=Path, help="write each answer here, as JSON lines")
    parser.add_argument("--verify", action="store_true")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if options.write and (options.sets or options.verify):
        parser.error("the manual's table is one run of every set, with the default settings")
    names, table = options.sets or list(SETS), line(HEADER) + "|---" * len(HEADER) + "|\n"
    print(table, end="")
    for name in names:
        rows = "".join(map(line, rows_for(name, options.verify)))
        print(rows, end="", flush=True)
        table += rows
    if options.cases:
        lines = (
            json.dumps(case) + "\n" for name in names for case in cases_of(name, options.verify)
        )
        options.cases.write_text("".join(lines), "utf-8")
    if options.write:
        RESULTS.write_text(TABLE.sub(lambda _: table, RESULTS.read_text("utf-8")), "utf-8")
