"""Where a model's weights come from: a folder, or the Hugging Face Hub."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError, is_disk_full, write_error
from vidwhen.core.progress import Progress, silent

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?", re.ASCII)
WEIGHTS = "model*.safetensors"


@dataclass(frozen=True)
class ModelKind:
    """A job that a model does, and the model that does it unless the user names another."""

    default: str
    revision: str
    """Of the default."""
    variable: str
    setting: str
    """How a user names another."""
    files: tuple[str, ...]
    """Patterns for the checkpoint's files."""
    spare_files: tuple[str, ...] = ()
    """Patterns for files that the default does without, and another checkpoint may need."""
    unwanted_files: tuple[str, ...] = ()
    """Patterns for files that are never downloaded."""


@dataclass(frozen=True)
class FolderSource:
    """A checkpoint that the user already has."""

    folder: Path
    kind: ModelKind

    @property
    def name(self) -> str:
        return str(self.folder)

    @property
    def address(self) -> str:
        return self.name

    def fingerprint(self) -> str:
        """Changes when the checkpoint's files do, without reading them."""
        patterns = self.kind.files + self.kind.spare_files
        paths = sorted(p for pattern in patterns for p in self.folder.glob(pattern) if p.is_file())
        return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths])

    def fetch(self, progress: Progress = silent) -> Path:
        return self.folder


@dataclass(frozen=True)
class HubSource:
    """A checkpoint on the Hugging Face Hub."""

    name: str
    revision: str | None
    kind: ModelKind

    @property
    def address(self) -> str:
        """What names these very weights."""
        return f"{self.name}@{self.revision}" if self.revision else self.name

    def fingerprint(self) -> str:
        return f"{self.name}@{self.revision}"

    def fetch(self, progress: Progress = silent) -> Path:
        from vidwhen.runtime.hub import download  # first, as it turns the telemetry off

        from huggingface_hub import constants, errors  # isort: skip

        kind = self.kind
        wanted = kind.files + (() if self.name == kind.default else kind.spare_files)
        try:
            folder = download(self.name, self.revision, wanted, kind.unwanted_files, progress)
        except errors.GatedRepoError as error:
            raise VidwhenError(
                f"{self.name}: is a gated model. Accept its terms on its Hugging Face page, "
                "then put your access token in HF_TOKEN and run this again."
            ) from error
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
            raise VidwhenError(
                f"{self.name}: is not a folder, and Hugging Face has no such model or revision "
                "open to you. Check the model's name."
            ) from error
        except Exception as error:  # which errors escape depends on the Hub's HTTP client
            if isinstance(error, OSError) and (is_disk_full(error) or error.filename):
                raise write_error(constants.HF_HUB_CACHE, error) from error
            raise self._failed(type(error.__cause__ or error).__name__) from error
        # Offline, the Hub's client hands back whatever part of the model it already has.
        if not any(folder.glob(WEIGHTS)):
            raise self._failed("no model.safetensors arrived")
        return folder

    def _failed(self, cause: str) -> VidwhenError:
        return VidwhenError(
            f"{self.name}: the download from Hugging Face failed ({cause}). Check the connection "
            "and run this again, or name a folder that holds the model with "
            f"{self.kind.setting}."
        )


ModelSource = FolderSource | HubSource


def find_source(name: str | os.PathLike[str] | None, kind: ModelKind) -> ModelSource:
    """`name` is a folder, or a Hub name with an optional `@revision`."""
    choice = os.fspath(name or os.environ.get(kind.variable) or kind.default)
    folder = os.path.expanduser(choice)
    if os.path.isdir(folder):
        return FolderSource(Path(folder).resolve(), kind)
    if named := _HUB_NAME.fullmatch(choice):
        return HubSource(
            named[1], named[2] or (kind.revision if named[1] == kind.default else None), kind
        )
    raise VidwhenError(
        f"{choice}: is neither a folder nor a model's name. Name one like {kind.default}."
    )
