"""A model folder is made to be shared, so the user's frames and sentences stay out of it."""

import hashlib
from pathlib import Path


def beside(folder: Path, name: str) -> Path:
    """For `my-model` and `report.html`, it is `my-model.report.html`."""
    folder = folder.resolve()
    return folder.parent / f"{folder.name}.{name}"


def sentence_digest(key: str) -> str:
    """Enough to know a sentence again."""
    return hashlib.sha256(key.encode()).hexdigest()[:16]
