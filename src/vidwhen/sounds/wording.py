"""Which sentences are about what can only be heard."""

import json
import re
from functools import cache
from importlib import resources
from typing import Any

from vidwhen.encoders.base import Encoder

PROBE = "heard-1.json"
"""A linear probe of one encoder's sentences, which benchmarks/sound_sentences.py fits."""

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


def asks_about_sound(sentence: str, encoder: Encoder | None = None) -> bool:
    """By the picture's encoder, in any language. The plainest English needs no encoder."""
    if _AUDIBLE.search(sentence):
        return True
    if not encoder or encoder.info.id != (probe := _probe())["encoder"]:
        return False
    return bool(encoder.embed_text(sentence) @ probe["weights"] > probe["line"])


@cache
def _probe() -> Any:
    return json.loads(resources.files(__package__).joinpath(PROBE).read_text("utf-8"))
