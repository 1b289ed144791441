"""A vocabulary of things, actions and colours, with embeddings that are shipped.

They let a search check a sentence's parts, and their near misses, without embedding any more text.
"""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_archive
from vidwhen.core.verdict import without_article
from vidwhen.encoders.base import Embedding

Vectors = NDArray[np.float32]

_TABLES = ("things", "actions", "colours")


@dataclass(frozen=True)
class Concept:
    kind: str
    """"subject", "object", "action" or "colour"."""
    name: str
    row: int
    """Its place among the embeddings of things, of actions or of colours."""


@dataclass(frozen=True)
class ConceptEmbeddings:
    things: Vectors
    actions: Vectors
    colours: Vectors
    contrasts: Mapping[str, Embedding]


@cache
def spellings(vocabulary: str) -> dict[str, list[Concept]]:
    """What each word, or pair of words, can mean. A thing comes before an action."""
    meanings: dict[str, list[Concept]] = {}
    for entries in _entries(vocabulary).values():
        for row, (kind, entry) in enumerate(entries):
            name, *others = entry.split("/")
            for spelling in (without_article(name), *others):
                meanings.setdefault(spelling, []).append(Concept(kind, name, row))
    return meanings


@cache
def shipped_embeddings(vocabulary: str) -> ConceptEmbeddings:
    contrasts = list(_read(vocabulary)["contrasts"])
    arrays = read_archive(embeddings_path(vocabulary), [*_TABLES, "contrasts"])
    things, actions, colours, rows = (array.astype(np.float32) for array in arrays)
    return ConceptEmbeddings(things, actions, colours, dict(zip(contrasts, rows, strict=True)))


def embeddings_path(vocabulary: str) -> Path:
    return Path(__file__).with_name(f"{vocabulary}.npz")


def embed_vocabulary(vocabulary: str, embed: Callable[[str], Embedding]) -> dict[str, Vectors]:
    """The arrays to ship. Each concept is the mean of its templates (prompt ensembling)."""

    def mean(texts: Sequence[str]) -> Embedding:
        return np.asarray(np.mean([embed(text) for text in texts], axis=0) if texts else 0, "f4")

    fields, arrays = _read(vocabulary), {}
    for table, entries in _entries(vocabulary).items():
        names, templates = [entry.split("/")[0] for _, entry in entries], fields[table]["templates"]
        rows = np.array([mean([template.format(name) for template in templates]) for name in names])
        arrays[table] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    arrays["contrasts"] = np.array(
        [
            mean(sides["like"]) - mean(sides.get("unlike", []))
            for sides in fields["contrasts"].values()
        ]
    )
    return arrays


def _entries(vocabulary: str) -> dict[str, list[tuple[str, str]]]:
    fields = _read(vocabulary)
    return {
        "things": [
            (kind, e) for kind in ("subject", "object") for e in fields["things"][f"{kind}s"]
        ],
        "actions": [("action", entry) for entry in fields["actions"]["words"]],
        "colours": [("colour", entry) for entry in fields["colours"]["words"]],
    }


@cache
def _read(vocabulary: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{vocabulary}.toml").read_text("utf-8"))
