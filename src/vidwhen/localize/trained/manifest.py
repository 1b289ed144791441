"""A model folder: its manifest, and checking that it is whole."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, read_error
from vidwhen.core.text_files import JSON_FAULTS
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.features.spec import FeatureSpec
from vidwhen.localize.trained.decode import Decoding
from vidwhen.localize.trained.grid import Grid
from vidwhen.localize.trained.proposal_grid import FORMAT_1_FEATURES, ProposalGrid
from vidwhen.localize.trained.taught import TAUGHT, Taught
from vidwhen.localize.trained.uniform_grid import UniformGrid
from vidwhen.localize.zero_shot.params import RELEASE_0_1, ScorerParams, shipped

FORMAT = 4
_WITHOUT_THINGS, _WITHOUT_TAUGHT = 3, 2  # of models that need nothing of a later format
MANIFEST, GRAPH, WEIGHTS = "manifest.json", "model.onnx", "weights.safetensors"
SENTENCES, WORD_LIST, WORD_TABLE = "sentences.json", "words.json", "words.npy"
HISTORY, CURVES, REPORT, UNFINISHED = "history.json", "curves.png", "report.html", "unfinished"
_MAX_MANIFEST_BYTES = 1 << 20
_GRIDS: dict[str, type[Grid]] = {grid.name: grid for grid in (UniformGrid, ProposalGrid)}


@dataclass(frozen=True)
class FeatureRecord:
    """The features that a model was trained on."""

    spec: FeatureSpec
    width: int
    stride: float
    """The usual seconds a row in training."""
    signatures: Mapping[str, list[float]] = field(default_factory=dict)
    """A few numbers from a few training videos, by which other features are told apart."""

    def __post_init__(self) -> None:
        if not (0 < self.stride <= MAX_SECONDS and all(self.signatures.values())):
            raise ValueError("the stride is out of range, or a signature is empty")

    def to_json(self) -> dict[str, Any]:
        sizes = {"width": self.width, "stride": self.stride}
        return {"origin": self.spec.to_json()} | sizes | {"probes": dict(self.signatures)}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "FeatureRecord":
        return cls(
            FeatureSpec.from_json(fields["origin"]),
            int(fields["width"]),
            float(fields["stride"]),
            {video: list(map(float, values)) for video, values in fields["probes"].items()},
        )


@dataclass(frozen=True)
class ModelManifest:
    """All that decides a model's answers, beside its graph and its encoder."""

    features: FeatureRecord
    words: FeatureSpec
    """Without an encoder's id, the word vectors are in the folder."""
    word_width: int
    grid: Grid
    decoding: Decoding
    scorer: ScorerParams | None
    """The zero-shot localizer that it builds on. None with published features."""
    calibration: tuple[float, ...]
    """With proposals, the score's logit: a constant, and weights for relevance and the residual."""
    parsed: bool
    """Whether the model reads a dependency parse."""
    training: Mapping[str, Any]
    """The settings, seed and protocol. Running the model needs none of them."""
    taught: Taught | None = None
    """None where the network answers every sentence."""
    contextual: bool = False
    """Whether a word's vector depends on its sentence."""

    def write(self, folder: Path) -> None:
        taught = {"taught": self.taught.write(folder)} if self.taught else {}
        files = {path.name: _digest(path) for path in sorted(folder.iterdir())}
        earlier = _WITHOUT_THINGS if taught else _WITHOUT_TAUGHT
        is_new = self.decoding.rule == "overlap" or (self.scorer and self.scorer.things)
        document = {
            "vidwhen_model": FORMAT if is_new else earlier,
            "features": self.features.to_json(),
            "words": self.words.to_json(),
            "word_width": self.word_width,
            "grid": self.grid.to_json(),
            "decoding": self.decoding.to_json(),
            "scorer": self.scorer and self.scorer.to_json(),
            "calibration": self.calibration,
            "parsed": self.parsed,
            **taught,
            "contextual": self.contextual,
            "training": self.training,
            "files": files,
        }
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
            for name in (GRAPH, WORD_LIST, WORD_TABLE, TAUGHT):
                expected = fields["files"].get(name)
                if expected and not (
                    (folder / name).is_file() and _digest(folder / name) == expected
                ):
                    raise damaged(folder, f"{name} is missing or has changed")
            fields = _upgraded(fields)
            features = FeatureRecord.from_json(fields["features"])
            return cls(
                features=features,
                words=FeatureSpec.from_json(fields["words"]),
                word_width=int(fields["word_width"]),
                grid=_GRIDS[fields["grid"]["layout"]].from_json(fields["grid"]),
                decoding=Decoding.from_json(fields["decoding"]),
                scorer=ScorerParams.from_json(fields["scorer"])
                if features.spec.encoder_id
                else None,
                calibration=tuple(float(fields["calibration"][n]) for n in range(3)),
                parsed=bool(fields["parsed"]),
                training=dict(fields["training"]),
                taught=Taught.read(folder, fields["taught"], features.width)
                if features.spec.encoder_id
                and ("taught" in fields or fields["vidwhen_model"] == _WITHOUT_THINGS)
                else None,
                contextual=bool(fields.get("contextual")),
            )
        except OSError as error:
            raise read_error(folder, error) from error
        except JSON_FAULTS as error:
            raise damaged(folder, f"{MANIFEST} is not as `train` wrote it") from error


def _upgraded(fields: dict[str, Any]) -> dict[str, Any]:
    """A manifest of any earlier format, as one of this format. The folder is left as it is."""
    if fields["vidwhen_model"] == 1:
        layout = ProposalGrid.name if fields["grid"]["anchored"] else UniformGrid.name
        grid = fields["grid"] | {"layout": layout, "features": FORMAT_1_FEATURES}
        scorer = RELEASE_0_1.to_json() if fields["features"]["origin"]["encoder_id"] else None
        fields = fields | {"grid": grid, "scorer": scorer}
    if "window" in (fields["scorer"] or {}).get("takes", {}):
        # Its weights for takes were for rules about verbs, which are gone. What it learnt stays.
        later = shipped("scorer-3").to_json()
        parts = {part: later[part] for part in ("events", "things")}
        parts["takes"] = later["takes"] | {"span": later["span"]}
        fields = fields | {"scorer": fields["scorer"] | parts}
    return fields


def damaged(folder: Path, cause: str) -> VidwhenError:
    return VidwhenError(f"{folder}: is damaged: {cause}. Copy it again, or train it again.")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
