"""Chosen successes and failures of a method, drawn against the truth and a plain model."""

import textwrap
from pathlib import Path

import numpy as np

from vidwhen.core.sentence import printable
from vidwhen.evaluation.figures import saved_figure
from vidwhen.experiments.study import Results

_EACH = 3
_COLOURS = ("#1b9e77", "#9aa0a6", "#1f6fb2")


def draw_timelines(path: Path, results: Results) -> Path:
    """`results` has two rows: the plain model, then the method. Each video appears once."""
    (plain_name, (plain, *_)), (method_name, (method, *_)) = results.items()
    before, after = plain.scores["mIoU"], method.scores["mIoU"]
    groups = {"The method helps most": before - after, "It harms most": after - before}
    groups["Both fail"] = before + after
    shown: set[str] = set()
    with saved_figure(path, 13, 1.6 * _EACH + 0.5) as figure:
        panels = figure.subfigures(1, len(groups), squeeze=False)[0]
        for panel, (title, order) in zip(panels, groups.items(), strict=True):
            panel.suptitle(title, fontweight="bold")
            drawn = 0
            for number in np.argsort(order, kind="stable"):
                example = method.examples[number]
                if drawn == _EACH or example.video in shown:
                    continue
                shown.add(example.video)
                axes = panel.add_subplot(_EACH, 1, drawn := drawn + 1)
                answers = (outcome.answers[number][0] for outcome in (plain, method))
                lanes = [example.spans, *([(m.start, m.end)] for m in answers)]
                for lane, (spans, colour) in enumerate(zip(lanes, _COLOURS, strict=True)):
                    axes.broken_barh(
                        [(s, e - s) for s, e in spans], (lane - 0.35, 0.7), color=colour
                    )
                axes.set_yticks(range(3), ["truth", plain_name, method_name])
                axes.set(xlim=(0, example.duration), ylim=(2.6, -0.6), xlabel="seconds")
                caption = printable(f"{Path(example.video).name}: {example.text}")
                axes.set_title(textwrap.fill(caption, 48, max_lines=2), loc="left", fontsize=9)
    return path
