"""Draws docs/accuracy-and-speed.png from the reels' table in docs/results.md."""

import re
from pathlib import Path

from vidwhen.evaluation.figures import saved_figure

DOCS = Path(__file__).resolve().parents[1] / "docs"
ROW = re.compile(
    r"^\| `?(baseline|fast|balanced|best)`? \| ([\d.]+)x \| ([\d.]+) \| ([\d.]+) \|", re.M
)

if __name__ == "__main__":
    names, *columns = zip(*ROW.findall((DOCS / "results.md").read_text())[:4], strict=True)
    speeds, *recalls = ([float(cell) for cell in column] for column in columns)
    with saved_figure(DOCS / "accuracy-and-speed.png", 6.4, 3.6) as figure:
        axes = figure.add_subplot()
        for threshold, own in zip((0.5, 0.7), recalls, strict=True):
            (line,) = axes.plot(speeds[1:], own[1:], "o-", label=f"at IoU {threshold}")
            axes.plot(speeds[0], own[0], "s", color=line.get_color())
        for name, speed, recall in zip(names, speeds, recalls[0], strict=True):
            axes.annotate(name, (speed, recall), (0, 7), textcoords="offset points", ha="center")
        axes.set(xscale="log", xlim=(0.7, 20), ylim=(50, 92), title="Reels, test")
        axes.set(xlabel="speed, against the baseline", ylabel="R@1 (%)")
        axes.set_xticks([1, 2, 5, 10], ["1x", "2x", "5x", "10x"])
        axes.legend(frameon=False, loc="lower right")
