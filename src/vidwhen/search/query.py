"""What is asked, of one video or of a library."""

from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.region import Region
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import MATCH_SCORE, NEAR_MISS, Span


@dataclass(frozen=True)
class Query:
    """A sentence or an example, and what to leave out."""

    text: str | None = None
    like: Path | None = None
    """A picture, or with `span` a video."""
    span: Span | None = None
    without: str | None = None
    verify: bool = False
    all: bool = False
    """Every match and no guess, in time order, in place of a ranking."""
    min_score: float = MATCH_SCORE
    region: Region | None = None
    """The part of the picture that is searched. The stretches' features must be of that part."""
    quick: bool = False
    """From the index alone, with no close look at continuous footage."""
    like_sound: bool = False
    """Whether it is the example's sound that is meant. It may then be a folder of examples."""

    def __post_init__(self) -> None:
        if (self.text is None) == (self.like is None):
            raise VidwhenError('Give either a sentence, such as "a dog jumps", or an example.')
        for sentence in (self.text, self.without):
            if sentence is not None:
                check_sentence(sentence)
        if self.like_sound and (self.without or self.region):
            raise VidwhenError("A sound to search by takes no --without or --region. Leave it out.")
        if self.verify and self.like:
            raise VidwhenError("The verifier checks sentences, not examples. Leave one out.")
        if not 0 <= self.min_score <= 1:
            raise VidwhenError(f"No score is {self.min_score:g}. Choose a least score from 0 to 1.")
        if self.span and not (self.like and 0 <= self.span[0] < self.span[1]):
            raise VidwhenError("A moment to search by needs a video, a start and a later end.")

    @property
    def floor(self) -> float:
        """The score from which a guess falls just short."""
        return self.min_score * NEAR_MISS
