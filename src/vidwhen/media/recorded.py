"""When a file was recorded."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from vidwhen.media.container import open_media

_FIRST_PLAUSIBLE_YEAR = 1971  # a camera with no clock writes 1904 or 1970


def recorded_at(path: Path) -> float | None:
    """Seconds since 1970, if the file says."""
    with open_media(path) as container, suppress(KeyError, ValueError, OverflowError):
        tags = {name.lower(): value for name, value in container.metadata.items()}
        moment = datetime.fromisoformat(tags["creation_time"])
        if moment.year >= _FIRST_PLAUSIBLE_YEAR:
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
