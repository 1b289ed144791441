"""Moments laid end to end, in whole frames."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from vidwhen.core.spans import Moment
from vidwhen.media.source import MediaSource, Raster

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class ExportItem:
    """A moment, and the sentence that found it."""

    moment: Moment
    text: str


@dataclass(frozen=True)
class Cut:
    """One moment in whole frames: where it is in its source, and where in the edit."""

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
        speaker, text = self.item.moment.speaker, self.item.text
        return one_line(f"{speaker}: {text}" if speaker else text)

    @property
    def start(self) -> float:
        return float(self.first / self.source.rate)

    @property
    def end(self) -> float:
        return float((self.first + self.count) / self.source.rate)


@dataclass(frozen=True)
class Edit:
    """Cuts laid end to end, at one rate and size."""

    title: str
    lead: MediaSource
    """The first source with pictures."""
    cuts: list[Cut]
    rate: Fraction
    size: tuple[int, int]
    """With square pixels."""

    @property
    def length(self) -> int:
        return self.cuts[-1].at + self.cuts[-1].length

    @property
    def sources(self) -> list[MediaSource]:
        return list(dict.fromkeys(cut.source for cut in self.cuts))

    @property
    def drop_frame(self) -> bool:
        return self.lead.drop_frame and self.rate.denominator > 1

    @property
    def raster(self) -> Raster:
        """The lead's own, if the edit is at its rate. Fields would not survive another."""
        stored = self.lead.raster or Raster(*self.size)
        return stored if self.rate == self.lead.rate else replace(stored, first_field=None)


def assemble(
    title: str,
    items: Sequence[tuple[ExportItem, MediaSource]],
    choose_rate: Callable[[Fraction], Fraction] = Fraction,
) -> Edit:
    """Each end goes to the nearest edge between frames. A cut has at least one frame.

    `choose_rate` gives the edit's rate from that of its lead.
    """
    lead = next((source for _, source in items if source.info.has_picture), items[0][1])
    rate, cuts, at = choose_rate(lead.rate), [], 0

    def counted(source: MediaSource) -> MediaSource:  # sound has no frames of its own
        return source if source.info.has_picture else replace(source, rate=rate)

    for item, given in items:
        source = counted(given)
        ratio = rate / source.rate
        # Final Cut refuses a cut that ends past its file, by however little.
        first = min(round(item.moment.start * source.rate), source.frames - math.ceil(1 / ratio))
        first = max(first, 0)
        count = max(min(round(item.moment.end * source.rate), source.frames) - first, 1)
        length = max(min(round(count * ratio), math.floor((source.frames - first) * ratio)), 1)
        cuts.append(Cut(item, source, first, count, at, length))
        at += length
    size = lead.info.width or 1920, lead.info.height or 1080
    return Edit(one_line(title), counted(lead), cuts, rate, size)


def one_line(text: str) -> str:
    """Users' text, unable to start a line of its own or to break an XML file."""
    return _NOT_IN_XML.sub("\ufffd", " ".join(text.split()))


def titled(texts: Iterable[str]) -> str:
    distinct = set(texts)
    return distinct.pop()[:70] if len(distinct) == 1 else "Moments"
