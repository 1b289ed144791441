"""What every reader produces: examples, and the rows that could not become one."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.spans import Span

TABLE = "table"
"""The kind of a user's own labels, whichever tool wrote them."""

_NAMED_IN_MESSAGE = 10
# Charades and ActivityNet were published with a few impossible rows, which the field drops.
_BAD_SHARE_OF_A_BENCHMARK = 0.002


@dataclass(frozen=True)
class Example:
    """A sentence, and where in a video it is true."""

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
    stretch: Span | None = None
    """If only this much of the video is labelled, and so is to be searched."""
    qid: str | None = None
    """Its number in a benchmark, which names the file of its sentence's features."""


@dataclass
class Labels:
    """The examples of one file."""

    path: Path
    kind: str
    examples: list[Example] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Each bad row's place and fault."""
    skip_bad_rows: bool = False

    @contextmanager
    def row(self, place: str) -> Iterator[None]:
        """A ValueError within makes `place` a bad row, and reading goes on."""
        try:
            yield
        except ValueError as error:
            self.skipped.append(f"{place}: {error}")

    def report(self, skipped: list[str]) -> None:
        """Raises for these bad rows, or warns of them if they may be skipped."""
        faults = "; ".join(skipped[:_NAMED_IN_MESSAGE])
        if (more := len(skipped) - _NAMED_IN_MESSAGE) > 0:
            faults += f"; and {more} more"
        if not self.examples:
            cause = f"has no usable rows ({faults})" if faults else "has no rows"
            raise VidwhenError(f"{self.path}: {cause}. Each row needs video, start, end and text.")
        total = len(self.examples) + len(skipped)
        allowed = 0 if self.kind == TABLE else _BAD_SHARE_OF_A_BENCHMARK * total
        if len(skipped) > allowed and not self.skip_bad_rows:
            raise VidwhenError(
                f"{self.path}: {len(skipped)} of {total} rows cannot be used. {faults}. "
                "Correct them, or add --skip-bad-rows."
            )
        if faults:
            warn(f"{self.path}: skipped {len(skipped)} of {total} rows. {faults}.")

    def within_videos(self, examples: list[Example]) -> list[Example]:
        """Of examples whose durations are now known. The rest become bad rows."""
        checked = replace(self, examples=[], skipped=[])
        for example in examples:
            with checked.row(example.place):
                for span in example.spans:
                    checked_span(*span, example.duration)
                checked.examples.append(example)
        if checked.skipped:
            checked.report(checked.skipped)
            self.skipped += checked.skipped
        return checked.examples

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


def count_labels(examples: Iterable[Example]) -> int:
    """An example has one for each of its spans."""
    return sum(len(example.spans) for example in examples)


def checked_span(start: float, end: float, duration: float | None) -> Span:
    if not 0 <= start < end < float("inf"):
        raise ValueError(f"it starts at {start:g} s and ends at {end:g} s")
    if duration is not None and start >= duration:
        raise ValueError(f"it starts at {start:g} s, after the video's end at {duration:g} s")
    return start, end
