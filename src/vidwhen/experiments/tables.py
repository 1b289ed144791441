"""Results as tables, with the blind baselines and the published figures beside them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from vidwhen.core.numeric import Floats
from vidwhen.evaluation.blind import blind_answers
from vidwhen.evaluation.metrics import Answers, score_queries
from vidwhen.evaluation.report import Scores
from vidwhen.experiments.report import Cell, Spread, Table
from vidwhen.experiments.study import Results, SeedResult, Study, in_one_order
from vidwhen.training.words_alone import WORDS_ALONE, guess_from_words

HEADLINE = "R1@0.5"
PUBLISHED_NOTE = (
    "Published figures are quoted from the paper. They compare with ours only if the features "
    "and word vectors are the paper's too."
)

Columns = Callable[[Scores], dict[str, float]]


@dataclass(frozen=True)
class Gain:
    """In points, with half of its 95% interval."""

    mean: float
    reach: float | None

    def __str__(self) -> str:
        mean, reach = self.mean, self.reach
        bounds = "" if reach is None else f" ({mean - reach:+.1f} to {mean + reach:+.1f})"
        return f"{mean:+.1f}{bounds}"


def metric_columns(names: Sequence[str]) -> Columns:
    return lambda scores: {name: 100 * scores[name].mean() for name in names}


def group_columns(groups: Sequence[str | None], names: Sequence[str]) -> Columns:
    """`groups` has each example's."""
    of_examples = np.array(groups)

    def columns(scores: Scores) -> dict[str, float]:
        means = {name: 100 * scores[HEADLINE][of_examples == name].mean() for name in names}
        return means | {"Avg": float(np.mean(list(means.values())))}

    return columns


def results_table(
    title: str,
    study: Study,
    results: Results,
    columns: Columns,
    published: Mapping[str, Cell],
    against: Mapping[str, str],
    judged: NDArray[np.bool_] | slice = slice(None),
) -> Table:
    """`against` names the row that a row is meant to beat, on the `judged` queries."""
    rows: dict[str, dict[str, Cell]] = {}
    for name, outcomes in results.items():
        by_seed = [columns(outcome.scores) for outcome in outcomes]
        rows[name] = {"seeds": len(outcomes)}
        rows[name] |= {
            column: Spread.of([cells[column] for cells in by_seed]) for column in by_seed[0]
        }
        if against.get(name, name) != name:
            rows[name]["gain"] = str(paired_gain(outcomes, results[against[name]], judged))
    runs = next(iter(results.values()))[0].runs
    by_words = [guess_from_words(run.fold.train, run.fold.test) for run in runs]
    examples, guessed = in_one_order(runs, by_words)
    blind_rows: dict[str, Answers] = {
        WORDS_ALONE: guessed,
        **blind_answers(examples, study.conventions),
    }
    for name, guesses in blind_rows.items():
        blind = columns(score_queries(examples, guesses, study.conventions))
        rows[f"blind: {name}"] = {column: round(float(value), 1) for column, value in blind.items()}
    for name, figure in published.items():
        if name in rows:
            rows[name]["published"] = figure
    note = "Percent, as mean ± standard deviation over seeds."
    if against:
        note += (
            f" The gain is in {HEADLINE}, paired by query and seed. Its 95% interval covers the "
            "choice of videos and, from two seeds, the variance between seeds."
        )
    return Table(title, rows, f"{note} {PUBLISHED_NOTE}" if published else note)


def paired_gain(
    ours: Sequence[SeedResult], theirs: Sequence[SeedResult], judged: NDArray[np.bool_] | slice
) -> Gain:
    pairs = zip(ours, theirs, strict=False)
    gains = 100 * np.array([a.scores[HEADLINE] - b.scores[HEADLINE] for a, b in pairs])[:, judged]
    videos = np.array([example.video for example in ours[0].examples])[judged]
    return Gain(float(gains.mean()), half_interval(gains, videos))


def half_interval(gains: Floats, videos: NDArray[np.str_]) -> float | None:
    """Half the 95% interval of the mean of [seeds, queries]. None for a single video.

    The variances over videos and over seeds are added, with Satterthwaite's degrees of freedom.
    Chance disagreements count in both, so it errs on the wide side.
    """
    sums = np.bincount(np.unique(videos, return_inverse=True)[1], gains.mean(0) - gains.mean())
    if (count := len(sums)) < 2:
        return None
    parts = [(sums @ sums * count / (count - 1) / gains.shape[1] ** 2, count - 1)]
    if (seeds := len(gains)) > 1:
        parts.append((gains.mean(1).var(ddof=1) / seeds, seeds - 1))
    if not (variance := sum(part for part, _ in parts)):
        return 0.0
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    return float(stats.t.ppf(0.975, freedom) * variance**0.5)


def draw_bars(path: Path, table: Table, columns: Sequence[str]) -> Path:
    from vidwhen.evaluation.figures import saved_figure

    rows = {n: row for n, row in table.rows.items() if all(row.get(c) is not None for c in columns)}
    with saved_figure(path, 8, 1.2 + (0.12 + 0.18 * len(columns)) * len(rows)) as figure:
        axes, thickness = (
            figure.add_subplot(title=table.title, xlabel="percent"),
            0.8 / len(columns),
        )
        for number, column in enumerate(columns):
            cells = [row[column] for row in rows.values()]
            spreads = [c if isinstance(c, Spread) else Spread.of([float(c or 0)]) for c in cells]
            bars = axes.barh(
                np.arange(len(rows)) + (number - (len(columns) - 1) / 2) * thickness,
                [cell.mean for cell in spreads],
                thickness,
                xerr=[cell.spread or 0 for cell in spreads],
                color=[f"C{number}" if isinstance(c, Spread) else "silver" for c in cells],
                label=column,
            )
            axes.bar_label(bars, fmt="%.1f", padding=3)
        axes.set_yticks(range(len(rows)), list(rows))
        axes.margins(x=0.1, y=0.02)
        axes.invert_yaxis()
        figure.legend(loc="outside lower center", ncols=len(columns), frameon=False)
    return path
