"""What counts as a sentence to search for."""

import unicodedata

from vidwhen.core.errors import VidwhenError

MAX_CHARACTERS = 10_000


def sentence_fault(sentence: str) -> str | None:
    """What is wrong with it, worded to follow "the sentence"."""
    if len(sentence) > MAX_CHARACTERS:
        return f"has {len(sentence):,} characters, over the limit of {MAX_CHARACTERS:,}"
    kinds = set(map(unicodedata.category, set(sentence)))
    if "Cs" in kinds:
        return "is not valid UTF-8"
    if not any(kind[0] in "LNS" for kind in kinds):  # letters, numbers, symbols such as emoji
        return "has no words" if sentence.strip() else "is empty"
    return None


def check_sentence(sentence: str) -> None:
    if fault := sentence_fault(sentence):
        raise VidwhenError(f'The sentence {fault}. Say what to look for, such as "a dog jumps".')


def plain_sentence(sentence: str) -> str:
    """The same for spellings that differ only in letter case, spacing or a closing full stop."""
    folded = unicodedata.normalize("NFKC", sentence).casefold()
    return " ".join(folded.split()).rstrip(". \N{IDEOGRAPHIC FULL STOP}")


def is_non_latin(sentence: str) -> bool:
    """Whether most of its letters are of another script."""
    latin = [unicodedata.name(c, "").startswith("LATIN") for c in sentence if c.isalpha()]
    return 2 * sum(latin) < len(latin)


def quote(text: str, limit: int = 60) -> str:
    """Users' text for a message: on one line, shortened, and unable to steer a terminal."""
    text = " ".join(text.split())
    return '"' + printable(text if len(text) <= limit else text[: limit - 3] + "...") + '"'


def printable(text: str) -> str:
    unsafe = ("Cc", "Cs")
    return "".join("\ufffd" if unicodedata.category(c) in unsafe else c for c in text)
