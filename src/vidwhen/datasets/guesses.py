"""Leaving the guesses out when a table that vidwhen exported is read back as labels."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.datasets.columns import plain_name
from vidwhen.datasets.tabular import Table


def table_without_guesses(path: Path, table: Table) -> Table:
    names = list(map(plain_name, table.header))
    if "result" in names:
        remedy = "change its `result` to match"
    elif {"score", "matched"} <= set(names):  # release 0.1 wrote no `result`
        remedy = "set its `score` to 1"
    else:
        return table
    kept = [row for row in table.rows if not _is_guess(dict(zip(names, row[1], strict=False)))]
    _admit(path, len(table.rows), len(kept), remedy)
    return replace(table, rows=kept)


def moments_without_guesses(path: Path, moments: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Of an exported JSON file."""
    kept = [own for own in moments if not (isinstance(own[1], dict) and _is_guess(own[1]))]
    _admit(path, len(moments), len(kept), 'give it `"found": true`')
    return kept


def _is_guess(fields: Mapping[str, object]) -> bool:
    if isinstance(found := fields.get("found"), bool):
        return not found
    if "result" in fields:
        return plain_name(str(fields["result"])) == "guess"
    score = str(fields.get("score")).replace(",", ".").strip("' ")  # as spreadsheets save it again
    try:
        return float(score.removesuffix("%")) / (100 if "%" in score else 1) < MATCH_SCORE
    except ValueError:
        return False  # a row that the user added


def _admit(path: Path, total: int, kept: int, remedy: str) -> None:
    advice = f"If one is right, {remedy}."
    if total and not kept:
        raise VidwhenError(f"{path}: holds only a search's guesses, which are no labels. {advice}")
    if kept < total:
        warn(f"{path}: left out {total - kept} of {total} rows, which are guesses. {advice}")
