"""An experiment's tables and figures, as Markdown and JSON."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from vidwhen.core.files import atomic_write


@dataclass(frozen=True)
class Spread:
    """A figure over seeds. Its spread is the sample standard deviation."""

    mean: float
    spread: float | None
    values: list[float]

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        spread = round(float(np.std(values, ddof=1)), 2) if len(values) > 1 else None
        return cls(round(float(np.mean(values)), 2), spread, [round(float(v), 2) for v in values])

    def __str__(self) -> str:
        return f"{self.mean:.1f}" + ("" if self.spread is None else f" ± {self.spread:.1f}")


Cell = str | int | float | Spread | None


@dataclass
class Table:
    """Cells by row and by column."""

    title: str
    rows: dict[str, dict[str, Cell]]
    note: str = ""

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows.values() for column in row))
        lines = [["", *columns], ["---", *["---:"] * len(columns)]]
        for name, row in self.rows.items():
            lines.append([name, *("" if row.get(c) is None else str(row[c]) for c in columns)])
        table = "\n".join("| " + " | ".join(map(_escape, line)) + " |" for line in lines)
        return f"## {self.title}\n\n{table}\n" + (f"\n{self.note}\n" if self.note else "")


@dataclass
class Report:
    """What an experiment made."""

    tables: list[Table] = field(default_factory=list)
    figures: list[Path] = field(default_factory=list)

    def markdown(self, name: str, about: dict[str, Any]) -> str:
        facts = "".join(f"- {key}: {_escape(str(value))}\n" for key, value in about.items())
        figures = (f"![{path.stem}]({path.name})\n" for path in self.figures)
        return "\n".join([f"# {name}\n", facts, *(t.markdown() for t in self.tables), *figures])

    def write(self, folder: Path, about: dict[str, Any], runs: dict[str, Any]) -> dict[str, Any]:
        document = {"vidwhen_report": 1, "experiment": folder.name, "about": about}
        document |= {"tables": [asdict(table) for table in self.tables], "runs": runs}
        document["figures"] = [path.name for path in self.figures]
        texts = {"json": json.dumps(document, indent=1), "md": self.markdown(folder.name, about)}
        for suffix, text in texts.items():
            with atomic_write(folder / f"report.{suffix}", make_folder=True) as file:
                file.write(text.encode())
        return document


def _escape(text: str) -> str:
    """Scene names and sentences are users' text."""
    return re.sub(r"([\\|`*<\[\]])", r"\\\1", " ".join(text.split()))
