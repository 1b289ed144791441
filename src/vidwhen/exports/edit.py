"""Moments laid end to end, in whole frames."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from vidwhen.core.spans import Moment
from vidwhen.media.source import MediaSource

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class ExportItem:
    """A moment, and the sentence that found it."""

    moment: Moment
    text: str


@dataclass(frozen=True)
class Cut:
    item: ExportItem
    source: MediaSource
    first: int
    """In the source's frames, from its first."""
    count: int
    at: int
    """In the edit's frames."""
    length: int

    @property
    def name(self) -> str:
        return one_line(self.source.path.name)

    @property
    def note(self) -> str:
        return one_line(self.item.text)

    @property
    def start(self) -> float:
        return float(self.first / self.source.rate)

    @property
    def end(self) -> float:
        return float((self.first + self.count) / self.source.rate)


@dataclass(frozen=True)
class Edit:
    title: str
    lead: MediaSource
    """The first source with pictures, whose rate and size the edit takes."""
    cuts: list[Cut]

    @property
    def rate(self) -> Fraction:
        return self.lead.rate

    @property
    def length(self) -> int:
        return self.cuts[-1].at + self.cuts[-1].length

    @property
    def sources(self) -> list[MediaSource]:
        return list(dict.fromkeys(cut.source for cut in self.cuts))

    @property
    def size(self) -> tuple[int, int]:
        return self.lead.info.width or 1920, self.lead.info.height or 1080


def assemble(title: str, items: Sequence[tuple[ExportItem, MediaSource]]) -> Edit:
    """Each end goes to the nearest edge between frames. A cut has at least one frame."""
    lead = next((source for _, source in items if source.info.has_picture), items[0][1])
    cuts, at = [], 0
    for item, source in items:
        first = min(round(item.moment.start * source.rate), source.frames - 1)
        count = max(min(round(item.moment.end * source.rate), source.frames) - first, 1)
        length = max(round(count * lead.rate / source.rate), 1)
        cuts.append(Cut(item, source, first, count, at, length))
        at += length
    return Edit(one_line(title), lead, cuts)


def one_line(text: str) -> str:
    """Users' text, unable to start a line of its own or to break an XML file."""
    return _NOT_IN_XML.sub("\ufffd", " ".join(text.split()))


def titled(texts: Iterable[str]) -> str:
    distinct = set(texts)
    return distinct.pop()[:70] if len(distinct) == 1 else "Moments"
