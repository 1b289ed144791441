"""What is in a set of labels: its scenes, its vocabulary, and where its moments lie."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vidwhen.core.sentence import printable
from vidwhen.datasets.labels import Example
from vidwhen.datasets.vocabulary import overlap, word_ratios
from vidwhen.evaluation.bias import RARE_BELOW
from vidwhen.text.tagging import NOUN, VERB, Tagged

COMPARED_SCENES = 5

Ratios = dict[str, dict[str, float]]


def count_scenes(examples: Sequence[Example]) -> dict[str, Any]:
    def count(group: Sequence[Example]) -> dict[str, int]:
        return {"videos": len({example.video for example in group}), "queries": len(group)}

    return count(examples) | {
        "scenes": {n: count(group) for n, group in _by_scene(examples).items()}
    }


def scene_ratios(examples: Sequence[Example], scenes: Sequence[str]) -> Ratios:
    return {scene: word_ratios(e.text for e in examples if e.scene == scene) for scene in scenes}


def mean_overlap(ratios: Ratios) -> float:
    pairs = itertools.combinations(ratios.values(), 2)
    return round(float(np.mean([overlap(*pair) for pair in pairs])), 4)


def _by_scene(examples: Sequence[Example]) -> dict[str, list[Example]]:
    """The largest first."""
    groups = defaultdict(list)
    for example in examples:
        if example.scene:
            groups[example.scene].append(example)
    return dict(sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])))


def draw_word_ratios(path: Path, ratios: Ratios) -> None:
    from vidwhen.evaluation.figures import saved_figure

    pairs = list(itertools.combinations(ratios, 2))
    columns = min(len(pairs), 3)
    rows = math.ceil(len(pairs) / columns)
    with saved_figure(path, max(4 * columns, 6), 3.8 * rows) as figure:
        figure.suptitle(
            "Each word's share of two scenes' sentences. On the line, they use it alike."
        )
        for place, (a, b) in enumerate(pairs, 1):
            axes, words = figure.add_subplot(rows, columns, place), sorted(ratios[a] | ratios[b])
            floor = min([*ratios[a].values(), *ratios[b].values()], default=1) / 2
            shares = np.log10([[ratios[s].get(word, floor) for word in words] for s in (a, b)])
            axes.scatter(shares[0], shares[1], s=6, alpha=0.35, linewidths=0)
            axes.axline((-2, -2), slope=1, color="grey", linewidth=0.8)
            lopsided = np.argsort(shares[0] - shares[1])
            for rank, word in enumerate([*lopsided[:2], *lopsided[:-3:-1]]):
                offset = (3, 3 - 11 * (rank % 2)) if rank < 2 else (-12, 4 + 9 * (rank % 2))
                axes.annotate(
                    words[word], tuple(shares[:, word]), offset, textcoords="offset points"
                )
            axes.set(xlabel=f"log10 share in {_short(a)}", ylabel=f"log10 share in {_short(b)}")


def draw_overlap(path: Path, ratios: Ratios) -> None:
    from vidwhen.evaluation.figures import saved_figure

    percents = range(2, 101, 2)
    with saved_figure(path, 9, 4.5) as figure:
        axes = figure.add_subplot(ylim=(0, 1), title="How much two scenes' vocabularies overlap")
        for a, b in itertools.combinations(ratios, 2):
            overlaps = [overlap(ratios[a], ratios[b], percent) for percent in percents]
            axes.plot(percents, overlaps, label=f"{_short(a)} / {_short(b)}")
        axes.set(xlabel="most frequent words taken (%)", ylabel="IoU of the two sets")
        figure.legend(loc="outside right center", frameon=False)


def draw_positions(path: Path, examples: Sequence[Example]) -> None:
    """Of examples that have a duration."""
    from vidwhen.evaluation.figures import saved_figure

    spans = np.array(
        [np.minimum(np.divide(s, e.duration or 1), 1) for e in examples for s in e.spans]
    )
    with saved_figure(path, 10, 4.2) as figure:
        where, length = figure.subplots(1, 2)
        *_, cells = where.hist2d(*spans.T, bins=20, range=[[0, 1]] * 2, cmin=1, cmap="YlOrRd")
        figure.colorbar(cells, label="moments")
        where.set(title="Where moments lie", xlabel="start / duration", ylabel="end / duration")
        length.hist(spans[:, 1] - spans[:, 0], bins=20, range=(0, 1))
        length.set(title="How long they last", xlabel="length / duration", ylabel="moments")


def draw_long_tail(path: Path, texts: Sequence[str], tags: Mapping[str, Tagged]) -> None:
    from vidwhen.evaluation.figures import saved_figure

    with saved_figure(path, 10, 4.2) as figure:
        panels = zip(figure.subplots(1, 2), ("Nouns", "Verbs"), (NOUN, VERB), strict=True)
        for axes, name, kind in panels:
            counts = Counter(w for text in texts for w in tags[text].lemmas_of(kind)).most_common()
            rare = sum(count < RARE_BELOW for _, count in counts)
            axes.loglog(np.arange(len(counts)) + 1, [count for _, count in counts] or [], ".")
            axes.axhline(RARE_BELOW, color="grey", linewidth=0.8)
            for rank in (r for r in (1, 3, 10, 30, 100, 300, 1000) if r <= len(counts)):
                word, count = counts[rank - 1]
                axes.annotate(word, (rank, count), (4, 4), textcoords="offset points")
            title = f"{name}: {rare} of {len(counts)} occur under {RARE_BELOW} times"
            axes.set(title=title, xlabel="rank", ylabel="occurrences")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")


def _short(scene: str) -> str:
    return printable(scene.split(" (")[0][:24])
