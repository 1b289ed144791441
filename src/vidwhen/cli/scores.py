"""An evaluation as tables for people."""

from collections.abc import Mapping
from typing import Any

from vidwhen.cli.terminal import print_table
from vidwhen.core.sentence import quote

_HEADLINE = "R1@0.5"


def print_report(report: dict[str, Any]) -> None:
    rules = report["conventions"]
    print(
        f"Queries: {report['queries']}. Videos: {report['videos']}. Figures are percent. "
        f"A hit is IoU {rules['tie']} the threshold; labels are "
        f"{'clamped' if rules['clamp'] else 'not clamped'}"
        + (f"; NMS at {rules['nms']:g}" if rules["nms"] is not None else "")
        + (f"; split {rules['split']}." if rules["split"] else ".")
    )
    rows = [["", *report["metrics"]], _row("result", report["metrics"])]
    rows += _interval_rows(report["intervals"])
    if comparison := report.get("comparison"):
        rows.append(_row(comparison["name"], comparison["metrics"]))
        rows.append(_row("difference", comparison["difference"], "+.1f"))
        rows += _interval_rows(comparison["intervals"])
    rows += [_row(f"blind: {name}", metrics) for name, metrics in report["blind"].items()]
    print_table(rows, left=[0])
    if "list" in report:
        print()
        _print_list(report["list"], comparison)
    if "scenes" in report:
        print()
        _print_scenes(report["scenes"])
    if "bias" in report:
        print()
        _print_bias(report["bias"])


def _row(name: str, metrics: Mapping[str, float], form: str = ".1f") -> list[str]:
    return [name, *(format(value, form) for value in metrics.values())]


def _range(bounds: list[float] | None) -> str:
    return "" if bounds is None else f"{round(bounds[0])}..{round(bounds[1])}"


def _interval_rows(intervals: Mapping[str, list[float]] | None) -> list[list[str]]:
    if not intervals:
        return []
    # A count's error is a small number, where the rest are percentages.
    cells = (
        f"{bounds[0]:.1f}..{bounds[1]:.1f}" if name == "count_error" else _range(bounds)
        for name, bounds in intervals.items()
    )
    return [["  95% interval", *cells]]


def _print_list(listed: dict[str, Any], comparison: dict[str, Any] | None) -> None:
    counts = ("labelled", "listed", "right")

    def row(name: str, part: dict[str, Any]) -> list[str]:
        return [*_row(name, part["metrics"]), *(str(part[count]) for count in counts)]

    print(
        f"Every match (a score of {listed['min_score']:g} or more), at IoU 0.5. "
        "The count's error is the mean over queries."
    )
    rows = [["", "precision", "recall", "F1", "count error", *counts], row("result", listed)]
    rows += [row + [""] * len(counts) for row in _interval_rows(listed["intervals"])]
    if comparison:
        rows.append(row(comparison["name"], comparison["list"]))
    rows += [row(f"blind: {name}", part) for name, part in listed["blind"].items()]
    if listed["labelled"] > len(sentences := listed.get("sentences", {})):  # something repeats
        rows += [row(quote(text, 40), part) for text, part in sentences.items()]
    print_table(rows, left=[0])


def _print_scenes(scenes: Mapping[str, Any]) -> None:
    rows = [["scene", "queries", _HEADLINE, "95% interval", "R1@0.7", "mIoU", f"blind {_HEADLINE}"]]
    for name, scene in scenes.items():
        headline, strict, mean = (
            f"{scene['metrics'][m]:.1f}" for m in (_HEADLINE, "R1@0.7", "mIoU")
        )
        bounds = _range(scene["intervals"] and scene["intervals"][_HEADLINE])
        blind = max(metrics[_HEADLINE] for metrics in scene["blind"].values())
        rows.append(
            [name[:40], str(scene["queries"]), headline, bounds, strict, mean, f"{blind:.1f}"]
        )
    print_table(rows, left=[0])


def _print_bias(bias: dict[str, Any]) -> None:
    from vidwhen.evaluation.bias import MOVED, PLAIN, SHUFFLED, SWAPPED

    trials = bias["trials"]
    rows = [["bias", *trials[PLAIN]["metrics"], f"change in {_HEADLINE}", "95% interval"]]
    for name, outcome in trials.items():
        change = (
            ["", ""]
            if name == PLAIN
            else [f"{outcome['change']:+.1f}", _range(outcome["interval"])]
        )
        rows.append(_row(name, outcome["metrics"]) + change)
    for name in ("rare", "common"):
        if bias.get(name, {}).get("metrics"):
            label = f"{name} words ({bias[name]['queries']} queries)"
            rows.append([*_row(label, bias[name]["metrics"]), "", ""])
    print_table(rows, left=[0])
    questions = {
        SWAPPED: "Does it read the sentence?",
        SHUFFLED: "Does it look at the video?",
        MOVED: "Does it lean on where moments usually lie?",
    }
    print()
    for trial, question in questions.items():
        bounds, plain = trials[trial]["interval"], trials[PLAIN]["metrics"][_HEADLINE]
        if bounds and bounds[1] < 0:
            lost = -trials[trial]["change"] / plain
            print(f"{question} Yes: {lost:.0%} of its hits are lost with {trial}.")
        else:
            print(f"{question} No sign of it: no clear loss with {trial}.")
    if not bias["tagger"]:
        print("Nouns, verbs and rare words need a tagger, from the `train` extra.")
