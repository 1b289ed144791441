"""Opening a model folder as the localizer that suits its grid."""

import os
from pathlib import Path

from vidwhen.core.progress import Progress, silent
from vidwhen.localize.trained.grid import Grid
from vidwhen.localize.trained.manifest import ModelManifest
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.trained.proposal_grid import ProposalGrid
from vidwhen.localize.trained.residual import ResidualModel
from vidwhen.localize.trained.uniform_grid import UniformGrid
from vidwhen.localize.trained.windowed import WindowedModel

_MODELS: dict[type[Grid], type[TrainedModel]] = {
    UniformGrid: WindowedModel,
    ProposalGrid: ResidualModel,
}


def open_model(
    folder: Path, encoder: str | os.PathLike[str] | None = None, progress: Progress = silent
) -> TrainedModel:
    """`encoder` says where the model's encoder is, if it has moved."""
    manifest = ModelManifest.read(folder)
    return _MODELS[type(manifest.grid)](folder, manifest, encoder, progress)
