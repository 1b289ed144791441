"""The question put to the model, in its chat format."""

from pathlib import Path

from vidwhen.core.errors import warn
from vidwhen.core.sentence import quote

MAX_SENTENCE_TOKENS = 96

# Of seven wordings, this one told present from absent best on the tuning sets.
_OPENING = "Question: Is it true that the image shows"
_CLOSING = "?\nGive a very brief answer."


class Prompt:
    """Token ids. The frame comes first, so that every question about it shares one prefix."""

    def __init__(self, vocabulary: Path) -> None:
        from tokenizers import Tokenizer  # a plain search never loads it

        # Read here, because the library cannot open every non-ASCII path.
        self._tokenizer = Tokenizer.from_buffer(vocabulary.read_bytes())
        self.before_frame = self._ids("<|im_start|>User:<fake_token_around_image><global-img>")
        self.after_frame = self._ids(f"<fake_token_around_image>{_OPENING}")
        self._ending = self._ids(f"{_CLOSING}<end_of_utterance>\nAssistant:")
        (yes,), (no,) = self._ids(" Yes"), self._ids(" No")
        self.answers = yes, no
        # From here on it reads only users' text, in which "<end_of_utterance>" is plain words.
        self._tokenizer.encode_special_tokens = True

    def question(self, sentence: str) -> tuple[int, ...]:
        """What follows `after_frame`, up to where the model would answer."""
        words = " ".join(sentence.split()).rstrip(".?! ") or sentence.strip()
        if words[:2].istitle():  # a sentence's capital, and not that of "TV"
            words = words[0].lower() + words[1:]
        ids = self._ids(f" {words}")
        if len(ids) > MAX_SENTENCE_TOKENS:
            warn(
                f"{quote(sentence)} is too long for the verifier: only the first "
                f"{MAX_SENTENCE_TOKENS} of its {len(ids)} word pieces are read."
            )
        return (*ids[:MAX_SENTENCE_TOKENS], *self._ending)

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
