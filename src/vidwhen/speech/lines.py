"""From Whisper's timed pieces to words, and from words to lines that a person can read."""

import re
from collections.abc import Iterable, Iterator, Sequence

from vidwhen.speech.cues import Cue, Word

_MOST_CHARACTERS, _MOST_SECONDS = 84, 10.0  # two rows of a subtitle
_PAUSE_SECONDS = 1.0
_LEAST_SECONDS = 0.1
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\bSt)\.\W*$|[?!\u3002\uff01\uff1f\u061f\u0964]\W*$"
)
_JOINT = re.compile(r"[-.,:'/][a-zA-Z\d]|[^\s\u2e80-\uffff][-.,:'/%]")
_CLAUSE_END = re.compile(r"[,;:\u3001\uff0c\u060c]$")


def whole_words(pieces: Iterable[Word]) -> list[Word]:
    """Whisper splits `well-known`, `3.5` and `50%` at the mark."""
    words = list[Word]()
    for piece in pieces:
        if words and _JOINT.fullmatch(words[-1].text[-1] + piece.text[:1]):
            words[-1] = Word(words[-1].start, piece.end, words[-1].text + piece.text)
        elif piece.text:
            words.append(piece)
    return words


def into_lines(words: Sequence[Word]) -> Iterator[Cue]:
    """A line is a sentence, or as much of one as is said without a pause and can be read."""
    first = 0
    for stop, word in enumerate(words, 1):
        paused = stop == len(words) or words[stop].start - word.end >= _PAUSE_SECONDS
        if paused or _SENTENCE_END.search(word.text):
            yield from _short_lines(words[first:stop])
            first = stop


def _short_lines(words: Sequence[Word]) -> Iterator[Cue]:
    text = "".join(word.text for word in words).strip()
    start, end = words[0].start, words[-1].end
    if len(words) == 1 or (len(text) <= _MOST_CHARACTERS and end - start <= _MOST_SECONDS):
        opening = words[0]._replace(text=words[0].text.lstrip())
        yield Cue(start, max(end, round(start + _LEAST_SECONDS, 3)), text, (opening, *words[1:]))
        return

    def merit(cut: int) -> float:
        """Near the middle, and best at a comma or a breath."""
        pause = min(words[cut].start - words[cut - 1].end, 0.3)
        comma = 0.25 * bool(_CLAUSE_END.search(words[cut - 1].text))
        return comma + pause / 2 - abs(cut / len(words) - 0.5)

    cut = max(range(1, len(words)), key=merit)
    yield from _short_lines(words[:cut])
    yield from _short_lines(words[cut:])
