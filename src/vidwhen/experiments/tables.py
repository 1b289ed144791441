"""Results as tables, with the blind baselines and the published figures beside them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from vidwhen.evaluation.blind import blind_answers
from vidwhen.evaluation.metrics import score_queries
from vidwhen.evaluation.report import Scores, intervals
from vidwhen.experiments.report import Cell, Spread, Table
from vidwhen.experiments.study import Results, SeedResult, Study

HEADLINE = "R1@0.5"
PUBLISHED_NOTE = (
    "Published figures are quoted from the paper. They compare with ours only if the features "
    "and word vectors are the paper's too."
)

Columns = Callable[[Scores], dict[str, float]]


def metric_columns(names: Sequence[str]) -> Columns:
    return lambda scores: {name: 100 * scores[name].mean() for name in names}


def scene_columns(outcome: SeedResult, scenes: Sequence[str]) -> Columns:
    of_examples = np.array([example.scene for example in outcome.examples])

    def columns(scores: Scores) -> dict[str, float]:
        means = {scene: 100 * scores[HEADLINE][of_examples == scene].mean() for scene in scenes}
        return means | {"Avg": float(np.mean(list(means.values())))}

    return columns


def results_table(
    title: str,
    study: Study,
    results: Results,
    columns: Columns,
    published: Mapping[str, Cell],
    against: Mapping[str, str],
) -> Table:
    """`against` names, for a row, the row that it is meant to beat."""
    rows: dict[str, dict[str, Cell]] = {}
    for name, outcomes in results.items():
        by_seed = [columns(outcome.scores) for outcome in outcomes]
        rows[name] = {"seeds": len(outcomes)}
        rows[name] |= {
            column: Spread.of([cells[column] for cells in by_seed]) for column in by_seed[0]
        }
        if against.get(name, name) != name:
            rows[name]["gain"] = paired_gain(outcomes, results[against[name]])
    examples = next(iter(results.values()))[0].examples
    for name, guesses in blind_answers(examples, study.conventions).items():
        blind = columns(score_queries(examples, guesses, study.conventions))
        rows[f"blind: {name}"] = {column: round(float(value), 1) for column, value in blind.items()}
    for name, figure in published.items():
        if name in rows:
            rows[name]["published"] = figure
    note = "Percent, as mean ± standard deviation over seeds."
    if against:
        note += (
            f" The gain is in {HEADLINE} over all queries, paired by query and seed, with its 95% "
            "bootstrap interval over videos."
        )
    return Table(title, rows, f"{note} {PUBLISHED_NOTE}" if published else note)


def paired_gain(ours: Sequence[SeedResult], theirs: Sequence[SeedResult]) -> str:
    pairs = zip(ours, theirs, strict=False)
    gains = np.mean([a.scores[HEADLINE] - b.scores[HEADLINE] for a, b in pairs], axis=0)
    bounds = intervals({"": gains}, [example.video for example in ours[0].examples])
    return f"{100 * gains.mean():+.1f}" + (
        " ({:+.1f} to {:+.1f})".format(*bounds[""]) if bounds else ""
    )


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
