"""Which sentences are about what can only be heard."""

import re

# A cough, a laugh or a cry can be seen, so they are not here.
_AUDIBLE = re.compile(
    r"\b(?:(?:bark|meow|miaow|howl|growl|roar|chirp|quack|squeak|honk|beep|bleep|buzz|hiss|whistl"
    r"|crackl|creak|rumbl|thunder|snor|neigh|bleat|hoot|purr|croak)(?:e?s|ing|ed)\W*$"
    r"|(?:dog|pupp)\w* (?:\w+ )?bark|(?:rooster|cock\w*)s? (?:is )?crow|clocks? (?:is )?tick"
    r"|(?:phone|bell|alarm)s? (?:is )?(?:ring|rang|sound|goes off)|(?:music|a song) (?:is )?play"
    r"|(?:sounds?|noises?) of\b|(?:is|are|be) heard\b|(?:loud|sudden) (?:noise|bang|sound)"
    r"|(?:siren|thunder|gunshot|birdsong|barking|noise)s?\W*$)",
    re.IGNORECASE,
)


def asks_about_sound(sentence: str) -> bool:
    """By English words, since every search asks this, and most have no use for the model."""
    return bool(_AUDIBLE.search(sentence))
