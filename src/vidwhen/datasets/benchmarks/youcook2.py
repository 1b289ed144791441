"""YouCook2 (Zhou et al. 2018). Scenes are cuisines."""

from pathlib import Path
from typing import Any

from vidwhen.datasets.benchmarks.rows import add_example, positive
from vidwhen.datasets.labels import Example, Labels

# By the hundreds digit of the recipe's id. Inferred from the recipes' names.
_CUISINES = {"1": "America", "2": "European", "3": "East Asia", "4": "South Asia"}


def read(path: Path, entries: dict[str, Any], timed: bool) -> Labels:
    labels = Labels(path, "youcook2")
    for video, entry in entries.items():
        with labels.row(video):
            duration = positive(entry, ["duration"])
            scene = _CUISINES.get(str(entry.get("recipe_type"))[:1])
            split = str(entry.get("subset") or "") or None
            if not isinstance(steps := entry.get("annotations"), list):
                raise ValueError("it has no list of `annotations`")
            for count, step in enumerate(steps, 1):
                with labels.row(place := f"{video}, sentence {count}"):
                    fields: Any = step if isinstance(step, dict) else {}
                    text = fields.get("sentence")
                    example = Example(video, text, (), place, duration, scene, split)
                    add_example(labels, example, [fields.get("segment")], timed)
    return labels
