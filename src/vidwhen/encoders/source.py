"""Where an encoder's weights come from: a folder, or the Hugging Face Hub."""

import logging
import os
import re
import sys
import warnings
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError, is_disk_full, write_error
from vidwhen.encoders.tokenizer import VOCABULARY_FILES

DEFAULT_ENCODER = "google/siglip2-base-patch16-224"
DEFAULT_WHISPER = "openai/whisper-base"
_PINNED = {
    DEFAULT_ENCODER: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    DEFAULT_WHISPER: "e37978b90ca9030d5170a5c07aadb050351a65bb",
}
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?", re.ASCII)
_WEIGHTS = "model*.safetensors"


@dataclass(frozen=True)
class Kind:
    default: str
    variable: str
    setting: str
    """How a user names another."""
    files: tuple[str, ...]


ENCODER = Kind(
    DEFAULT_ENCODER,
    "VIDWHEN_ENCODER",
    "--encoder",
    ("config.json", "preprocessor_config.json", _WEIGHTS, *VOCABULARY_FILES),
)
WHISPER = Kind(
    DEFAULT_WHISPER, "VIDWHEN_WHISPER", "VIDWHEN_WHISPER", ("*.json", "merges.txt", _WEIGHTS)
)


@dataclass(frozen=True)
class FolderSource:
    folder: Path
    kind: Kind = ENCODER

    @property
    def name(self) -> str:
        return str(self.folder)

    @property
    def address(self) -> str:
        return self.name

    def fingerprint(self) -> str:
        """Changes when the checkpoint's files do, without reading them."""
        paths = sorted(
            p for pattern in self.kind.files for p in self.folder.glob(pattern) if p.is_file()
        )
        return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths])

    def fetch(self) -> Path:
        return self.folder


@dataclass(frozen=True)
class HubSource:
    name: str
    revision: str | None
    kind: Kind = ENCODER

    @property
    def address(self) -> str:
        """What names these very weights."""
        return f"{self.name}@{self.revision}" if self.revision else self.name

    def fingerprint(self) -> str:
        return f"{self.name}@{self.revision}"

    def fetch(self) -> Path:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import constants, errors, snapshot_download
        from huggingface_hub.utils.tqdm import (
            are_progress_bars_disabled,
            disable_progress_bars,
            enable_progress_bars,
        )

        constants.HF_HUB_DISABLE_TELEMETRY = True  # in case it was imported before us
        hide_bars = not (sys.stderr and sys.stderr.isatty()) and not are_progress_bars_disabled()
        log = logging.getLogger("huggingface_hub")
        level = log.level
        log.setLevel(logging.CRITICAL)  # it logs every retry; we report the outcome once
        try:
            with warnings.catch_warnings(action="ignore"), ExitStack() as undo:
                if hide_bars:  # in a log they are a smear of carriage returns
                    disable_progress_bars()
                    undo.callback(enable_progress_bars)
                folder = Path(
                    snapshot_download(
                        self.name, revision=self.revision, allow_patterns=list(self.kind.files)
                    )
                )
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
            raise VidwhenError(
                f"{self.name}: is not a folder, and Hugging Face has no such model or revision "
                "open to you. Check the model's name."
            ) from error
        except Exception as error:  # which errors escape depends on the Hub's HTTP client
            if isinstance(error, OSError) and (is_disk_full(error) or error.filename):
                raise write_error(constants.HF_HUB_CACHE, error) from error
            raise self._failed(type(error.__cause__ or error).__name__) from error
        finally:
            log.setLevel(level)
        # Offline, the Hub's client hands back whatever part of the model it already has.
        if not any(folder.glob(_WEIGHTS)):
            raise self._failed("no model.safetensors arrived")
        return folder

    def _failed(self, cause: str) -> VidwhenError:
        return VidwhenError(
            f"{self.name}: the download from Hugging Face failed ({cause}). Check the connection "
            f"and run this again, or name a folder that holds the model with {self.kind.setting}."
        )


Source = FolderSource | HubSource


def find_source(encoder: str | os.PathLike[str] | None, kind: Kind = ENCODER) -> Source:
    """`encoder` is a folder, or a Hub name with an optional `@revision`."""
    choice = os.fspath(encoder or os.environ.get(kind.variable) or kind.default)
    folder = os.path.expanduser(choice)
    if os.path.isdir(folder):
        return FolderSource(Path(folder).resolve(), kind)
    if named := _HUB_NAME.fullmatch(choice):
        return HubSource(named[1], named[2] or _PINNED.get(named[1]), kind)
    raise VidwhenError(
        f"{choice}: is neither a folder nor a model's name. Name one like {kind.default}."
    )
