"""What every reader produces: examples, and the rows that could not become one."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.spans import Span


@dataclass(frozen=True)
class Example:
    video: str
    """As the file spells it: a path relative to that file, or an id."""
    text: str
    spans: tuple[Span, ...]
    """Every true answer, in seconds. Empty where the file only asks questions."""
    place: str
    """Where the file has it, such as "row 7"."""
    duration: float | None = None
    scene: str | None = None
    split: str | None = None
    fold: str | None = None


@dataclass
class Labels:
    path: Path
    kind: str
    examples: list[Example] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Each bad row's place and fault."""

    @contextmanager
    def row(self, place: str) -> Iterator[None]:
        """A ValueError within makes `place` a bad row, and reading goes on."""
        try:
            yield
        except ValueError as error:
            self.skipped.append(f"{place}: {error}")

    def only(self, wanted: Callable[[Example], bool]) -> "Labels":
        return replace(self, examples=list(filter(wanted, self.examples)))

    def video_file(self, example: Example) -> Path | None:
        """The example's video on disk, even if the table was written on another system."""
        for name in (example.video, example.video.replace("\\", "/")):
            for spelling in (name, *(unicodedata.normalize(f, name) for f in ("NFC", "NFD"))):
                path = self.path.parent / os.path.expanduser(spelling)
                if os.path.isfile(path):
                    return path
        return None

    def require_video_file(self, example: Example) -> Path:
        path = self.video_file(example)
        if path is None:
            raise VidwhenError(
                f"{self.path}, {example.place}: there is no video "
                f"{self.path.parent / example.video}. Give its path relative to this file."
            )
        return path


def checked_span(start: float, end: float, duration: float | None) -> Span:
    if not 0 <= start < end < float("inf"):
        raise ValueError(f"it starts at {start:g} s and ends at {end:g} s")
    if duration is not None and start >= duration:
        raise ValueError(f"it starts at {start:g} s, after the video's end at {duration:g} s")
    return start, end
