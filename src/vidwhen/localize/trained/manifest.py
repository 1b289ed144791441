"""A model folder: its manifest, and checking that it is whole."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, read_error
from vidwhen.core.text_files import JSON_FAULTS
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.features.sources import FeatureSpec
from vidwhen.localize.trained.decode import Decoding
from vidwhen.localize.trained.grid import Grid

FORMAT = 1
MANIFEST, GRAPH, WEIGHTS = "manifest.json", "model.onnx", "weights.safetensors"
SENTENCES, WORD_LIST, WORD_TABLE = "sentences.json", "words.json", "words.npy"
HISTORY, CURVES, REPORT, UNFINISHED = "history.json", "curves.png", "report.html", "unfinished"
_MAX_MANIFEST_BYTES = 1 << 20


@dataclass(frozen=True)
class FeatureRecord:
    origin: FeatureSpec
    width: int
    stride: float
    """The usual seconds a row in training."""
    probes: Mapping[str, list[float]] = field(default_factory=dict)
    """A few numbers from a few training videos, by which other features are told apart."""

    def __post_init__(self) -> None:
        if not (0 < self.stride <= MAX_SECONDS and all(self.probes.values())):
            raise ValueError("the stride is out of range, or a probe is empty")


@dataclass(frozen=True)
class ModelManifest:
    features: FeatureRecord
    words: FeatureSpec
    """Without an encoder's id, the word vectors are in the folder."""
    word_width: int
    grid: Grid
    decoding: Decoding
    calibration: tuple[float, ...]
    """An anchored model's score: a constant, and the weights of presence and of its own lift."""
    parsed: bool
    """Whether the model reads a dependency parse."""
    training: Mapping[str, Any]
    """The settings, seed and protocol. Running the model needs none of them."""

    def write(self, folder: Path) -> None:
        files = {path.name: _digest(path) for path in sorted(folder.iterdir())}
        document = {"vidwhen_model": FORMAT} | asdict(self) | {"files": files}
        (folder / MANIFEST).write_text(json.dumps(document, indent=1), "utf-8")

    @classmethod
    def read(cls, folder: Path) -> "ModelManifest":
        if not (folder / MANIFEST).is_file():
            if (folder / UNFINISHED).is_dir():
                raise VidwhenError(f"{folder}: its training is unfinished. Run `train` again.")
            raise VidwhenError(f"{folder}: has no {MANIFEST}. Name a folder that `train` made.")
        try:
            with (folder / MANIFEST).open("rb") as file:
                fields = json.loads(file.read(_MAX_MANIFEST_BYTES))
            if fields["vidwhen_model"] > FORMAT:
                raise VidwhenError(f"{folder}: was made by a newer vidwhen. Upgrade to use it.")
            for name in (GRAPH, WORD_LIST, WORD_TABLE):
                expected = fields["files"].get(name)
                if expected and not (
                    (folder / name).is_file() and _digest(folder / name) == expected
                ):
                    raise damaged(folder, f"{name} is missing or has changed")
            features = fields["features"]
            return cls(
                features=FeatureRecord(
                    FeatureSpec(**features["origin"]),
                    int(features["width"]),
                    float(features["stride"]),
                    {video: list(map(float, own)) for video, own in features["probes"].items()},
                ),
                words=FeatureSpec(**fields["words"]),
                word_width=int(fields["word_width"]),
                grid=Grid(**fields["grid"]),
                decoding=Decoding(**fields["decoding"]),
                calibration=tuple(float(fields["calibration"][n]) for n in range(3)),
                parsed=bool(fields["parsed"]),
                training=dict(fields["training"]),
            )
        except OSError as error:
            raise read_error(folder, error) from error
        except JSON_FAULTS as error:
            raise damaged(folder, f"{MANIFEST} is not as `train` wrote it") from error


def damaged(folder: Path, cause: str) -> VidwhenError:
    return VidwhenError(f"{folder}: is damaged: {cause}. Copy it again, or train it again.")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
