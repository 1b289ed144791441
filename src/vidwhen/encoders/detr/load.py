"""Finding the prepared detector, and downloading and preparing it on first need."""

import threading
from functools import lru_cache, partial
from pathlib import Path

from vidwhen.core.boxes import Detector
from vidwhen.core.progress import Progress, silent
from vidwhen.encoders.detr.detector import DetrDetector
from vidwhen.encoders.detr.source import DETECTOR
from vidwhen.runtime.download import find_source
from vidwhen.runtime.integrity import is_intact
from vidwhen.runtime.prepared import prepare_once, prepared_folder

FORMAT = 1
"""Raise this when what is prepared changes."""

_loading = threading.Lock()  # or each thread would load a copy of its own


def detector_folder() -> Path:
    """Where its prepared form is, or will be."""
    return prepared_folder("encoders", find_source(None, DETECTOR), FORMAT)


def load_detector(progress: Progress = silent) -> Detector:
    folder = detector_folder()
    with _loading:
        if not is_intact(folder):
            from vidwhen.encoders.detr.prepare import prepare  # slow to import

            _open.cache_clear()  # lets go of the damaged files
            source = find_source(None, DETECTOR)
            prepare_once(folder, source, partial(prepare, progress=progress), progress)
        return _open(folder)


@lru_cache(maxsize=1)
def _open(folder: Path) -> Detector:
    return DetrDetector(folder)
