"""Leaving the guesses out when a table that vidwhen exported is read back as labels."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.datasets.columns import plain_name
from vidwhen.datasets.tabular import Table


def table_without_guesses(path: Path, table: Table) -> Table:
    names = list(map(plain_name, table.header))
    if "result" not in names:
        if {"score", "matched"} <= set(names):
            raise VidwhenError(
                f"{path}: is a search's answer, and does not say which rows are only guesses. "
                "Add a `result` column that says `match` or `guess`."
            )
        return table
    at = names.index("result")
    kept = [row for row in table.rows if plain_name("".join(row[1][at : at + 1])) != "guess"]
    _report(path, len(table.rows), len(kept), "change its `result` to match")
    return replace(table, rows=kept)


def moments_without_guesses(path: Path, moments: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Of an exported JSON file."""
    kept = []
    for place, moment in moments:
        fields = moment if isinstance(moment, dict) else {}
        if "score" in fields and not isinstance(fields.get("found"), bool):
            raise VidwhenError(
                f"{path}, {place}: does not say whether it is only a guess. "
                'Give each moment `"found": true` or `false`.'
            )
        if fields.get("found", True):
            kept.append((place, moment))
    _report(path, len(moments), len(kept), 'give it `"found": true`')
    return kept


def _report(path: Path, total: int, kept: int, remedy: str) -> None:
    advice = f"If one is right, {remedy}."
    if total and not kept:
        raise VidwhenError(f"{path}: holds only a search's guesses, which are no labels. {advice}")
    if kept < total:
        warn(f"{path}: left out {total - kept} of {total} rows, which are guesses. {advice}")
