"""What is asked of a library."""

from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import Span
from vidwhen.library.db.catalogue import under

_YEARS = range(1971, 3000)  # what every system can turn into a timestamp


@dataclass(frozen=True)
class Query:
    text: str | None = None
    like: Path | None = None
    """A picture, or with `span` a video."""
    span: Span | None = None
    without: str | None = None
    folder: str | None = None
    """Or one file."""
    since: date | None = None
    until: date | None = None
    model: Path | None = None

    def __post_init__(self) -> None:
        if (self.text is None) == (self.like is None):
            raise VidwhenError('Give either a sentence, such as "a dog jumps", or an example.')
        for sentence in (self.text, self.without):
            if sentence is not None:
                check_sentence(sentence)
        if self.span and not (self.like and 0 <= self.span[0] < self.span[1]):
            raise VidwhenError("A moment to search by needs a video, a start and a later end.")
        if self.like and self.model:
            raise VidwhenError("A trained model reads sentences, not examples. Leave one out.")
        if any(day and day.year not in _YEARS for day in (self.since, self.until)):
            raise VidwhenError(f"Dates must be from {_YEARS[0]} to {_YEARS[-1]}.")
        if self.since and self.until and self.since > self.until:
            raise VidwhenError(f"{self.since} is after {self.until}. Swap the dates.")

    def scope(self) -> tuple[str, list[Any]] | None:
        """SQL for the digests that the filters leave, and its values. None leaves them all."""
        conditions, values = [], list[Any]()
        if self.folder:
            condition, own = under(self.folder)
            conditions.append(condition)
            values += own
        for day, sign, clock in ((self.since, ">=", time.min), (self.until, "<=", time.max)):
            if day:
                conditions.append(f"coalesce(recorded, modified / 1e9) {sign} ?")
                values.append(datetime.combine(day, clock).timestamp())
        tables = "SELECT digest FROM files JOIN recordings USING (digest)"
        return (f"{tables} WHERE {' AND '.join(conditions)}", values) if conditions else None
