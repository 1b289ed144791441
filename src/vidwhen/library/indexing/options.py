"""What is asked of `index`."""

from dataclasses import dataclass

from vidwhen.features.quality import quality_named
from vidwhen.search.reading import Reading


@dataclass(frozen=True)
class IndexOptions:
    """The options of `Library.index`."""

    quality: str | None = None
    speech: bool = False
    ray: str | None = None
    encoder: str | None = None
    refresh: bool = False
    language: str | None = None
    screen_text: bool = False
    clock: str | None = None
    """To read each video's start from a clock in its picture: the order of its date, or ""."""
    encoding: str | None = None
    sounds: bool = False

    def __post_init__(self) -> None:
        quality_named(self.quality)
        Reading.of(self.speech, self.language, self.screen_text)

    @property
    def reading(self) -> Reading:
        return Reading.of(self.speech, self.language, self.screen_text, self.sounds)
