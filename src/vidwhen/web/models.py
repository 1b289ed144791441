"""Models that were trained from the page. They are ordinary model folders, inside the library."""

import json
import subprocess
import sys
import tempfile
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Progress
from vidwhen.exports.lists import table
from vidwhen.features.quality import DEFAULT_QUALITY
from vidwhen.library.db.labels import Label
from vidwhen.library.db.store import Store
from vidwhen.localize.trained.manifest import MANIFEST

_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Model:
    name: str
    folder: str
    verdict: str | None = None
    before: dict[str, float] | None = None
    after: dict[str, float] | None = None
    """As `eval` scores, on videos that were left out."""


def labels_table(labels: list[Label]) -> bytes:
    rows = ((label.video, label.start, label.end, label.text) for label in labels)
    return table(("video", "start", "end", "text"), rows).encode(errors="replace")


class Models:
    def __init__(self, store: Store) -> None:
        self._store, self._root = store, store.folder / "models"

    def all(self) -> list[Model]:
        folders = (path.parent for path in self._root.glob(f"*/{MANIFEST}"))
        return [self._describe(f) for f in sorted(folders, key=lambda f: (len(f.name), f.name))]

    def folder(self, name: str) -> Path:
        if not any(path.parent.name == name for path in self._root.glob(f"*/{MANIFEST}")):
            raise HTTPException(404, "The library has no such model.")
        return self._root / name

    def chosen(self) -> Path | None:
        name = self._store.setting("model")
        return self._root / name if name and (self._root / name / MANIFEST).exists() else None

    def choose(self, name: str | None) -> None:
        self._store.set("model", name and self.folder(name).name)

    def train(self, labels: list[Label], encoder: str, progress: Progress) -> Model:
        """In a process of its own, which keeps torch and its memory out of the server."""
        taken = {model.name for model in self.all()}
        name = next(n for count in range(1, len(taken) + 2) if (n := f"model-{count}") not in taken)
        listed = self._root / f"{name}.csv"
        with atomic_write(listed, make_folder=True) as file:
            file.write(labels_table(labels))
        quality = self._store.setting("quality") or DEFAULT_QUALITY
        flags = ["--out", str(self._root / name), f"--encoder={encoder}", "--quality", quality]
        outcome = _run_train([str(listed), *flags, "--json"], progress)
        check = outcome["check"]
        before = check.get("comparison", {}).get("metrics")
        summary = {"verdict": outcome["verdict"], "before": before, "after": check["metrics"]}
        with atomic_write(self._root / f"{name}.json") as file:
            file.write(json.dumps({"vidwhen_outcome": 1} | summary).encode())
        return self._describe(self._root / name)

    def _describe(self, folder: Path) -> Model:
        with suppress(OSError, ValueError, KeyError, TypeError):
            saved = json.loads(folder.with_name(f"{folder.name}.json").read_bytes())
            return Model(
                folder.name, str(folder), saved["verdict"], saved["before"], saved["after"]
            )
        return Model(folder.name, str(folder))


def _run_train(arguments: list[str], progress: Progress) -> Any:
    command, said = [sys.executable, "-P", "-m", "vidwhen", "train", *arguments], deque[str]()
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            command, stdout=output, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as trainer,
    ):

        def listen() -> None:
            for line in trainer.stderr or ():
                said.append(line.strip().removeprefix("vidwhen: "))

        (listener := threading.Thread(target=listen)).start()
        try:
            while listener.is_alive():
                with progress(said[-1] if said else "Training", 1) as advance:
                    advance(0)
                listener.join(_POLL_SECONDS)
            trainer.wait()
        finally:
            trainer.kill()
            listener.join()
        for line in said:
            if line.startswith("warning: "):
                warn(line.removeprefix("warning: "))
        if trainer.returncode:
            raise VidwhenError(said[-1].removeprefix("error: ") if said else "Training was killed.")
        output.seek(0)
        return json.load(output)
