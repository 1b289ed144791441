"""The models that were trained on a library's labels. They are ordinary model folders in it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidwhen.core.errors import NotInLibrary
from vidwhen.core.files import atomic_write
from vidwhen.library.db.store import Store

_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Model:
    """A model in a library. Give its `folder` to `search` or `find`.

    `verdict` says in words whether training helped. `before` and `after` hold the scores that
    `eval` gives, without the model and with it, on videos that were left out. If training did not
    help, `trained` is false: the model was saved as it began, and `after` is `before`.
    """

    name: str
    folder: str
    verdict: str | None = None
    before: dict[str, float] | None = None
    after: dict[str, float] | None = None
    trained: bool = True


class ModelStore:
    """Beside each model's folder is a small file that says how its training went."""

    def __init__(self, store: Store) -> None:
        self._store, self._root = store, store.folder / "models"

    def all(self) -> list[Model]:
        folders = (path.parent for path in self._root.glob(f"*/{_MANIFEST}"))
        return [_describe(f) for f in sorted(folders, key=lambda f: (len(f.name), f.name))]

    def named(self, name: str) -> Model:
        if model := next((model for model in self.all() if model.name == name), None):
            return model
        raise NotInLibrary("The library has no such model.")

    def chosen(self) -> Model | None:
        name = self._store.setting("model")
        return next((model for model in self.all() if model.name == name), None) if name else None

    def choose(self, name: str | None) -> None:
        self._store.set("model", name and self.named(name).name)

    def new_folder(self) -> Path:
        taken = {model.name for model in self.all()}
        names = (f"model-{number}" for number in range(1, len(taken) + 2))
        return self._root / next(name for name in names if name not in taken)

    def record(self, folder: Path, result: Mapping[str, Any]) -> Model:
        """`result` is what `train` returned."""
        check = result["check"]
        before = check.get("comparison", {}).get("metrics")
        summary = {"verdict": result["verdict"], "before": before, "after": check["metrics"]}
        with atomic_write(folder.with_name(f"{folder.name}.json")) as file:
            file.write(json.dumps({"vidwhen_outcome": 1} | summary).encode())
        return _describe(folder)


def _describe(folder: Path) -> Model:
    trained = True
    with suppress(OSError, ValueError, KeyError, TypeError):
        trained = bool(
            json.loads((folder / _MANIFEST).read_bytes())["training"]["recipe"]["trained"]
        )
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(folder.with_name(f"{folder.name}.json").read_bytes())
        before, after = saved["before"], saved["after" if trained else "before"]
        return Model(folder.name, str(folder), saved["verdict"], before, after, trained)
    return Model(folder.name, str(folder), trained=trained)
