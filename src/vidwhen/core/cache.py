"""Where things that were computed from a recording are kept."""

import hashlib
from pathlib import Path

from vidwhen.core.files import cache_home


def cache_folder(digest: str) -> Path:
    return cache_home() / "features" / "v1" / digest[:32]


def short_key(settings: str) -> str:
    return hashlib.sha256(settings.encode(errors="replace")).hexdigest()[:16]
