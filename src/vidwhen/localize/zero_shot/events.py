"""Telling from an English sentence's verb what kind of event it describes.

The encoder sees single frames, in which entering and leaving look the same. A change is known by
the state before it against the state after it, and by the way that the picture moves.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from vidwhen.text.words import lower_words

_CHANGES = {"lights on", "lights off", "falls", "stands up", "sits down", "lies down"}
_CHANGES |= {"appears", "vanishes", "takes", "puts", "opens", "closes"}
_GROUPS = {
    "change": _CHANGES,
    "movement": {*_CHANGES, "moves"},
    "arrival": {"appears", "vanishes"},
    "posture": {"falls", "stands up", "sits down", "lies down"},
    "lights": {"lights on", "lights off"},
    "handling": {"takes", "puts"},
    "quick": {"moves", "closes", "appears", "vanishes", "falls", "stands up", "sits down"},
    "sight": {"thing", "empty"},
}
_AFTER_THE_OBJECT = r" (?:from|on|onto|in|into|to|off|out|down|up|and|with|behind|somewhere)\b.*"


@dataclass(frozen=True)
class Event:
    """`kind` names a change, or is "empty", "moves", "stays", "acts" or, with no verb, "thing"."""

    kind: str
    before: str = ""
    after: str = ""
    descent: int = 0
    heading: int = 0
    side: int = 0
    """Which way it goes, and on which side of the picture it is: 1 is right, and -1 left."""

    @property
    def traits(self) -> set[str]:
        """Its kind, and the groups of kinds that it is in. A weight may apply to one of them."""
        return {self.kind, *(group for group, kinds in _GROUPS.items() if self.kind in kinds)}


def event_of(sentence: str, verbs: str) -> Event:
    """`verbs` names the file of rules."""
    rules, text = _rules(verbs), " ".join(lower_words(sentence.replace("/", " or ")))

    def search(patterns: list[str]) -> re.Match[str] | None:
        choice = Template("|".join(patterns)).safe_substitute(rules["words"])
        return re.search(rf"\b(?:{choice})\b", text) if patterns else None

    sideways = (search(rules["sideways"][name]) for name in ("heading", "side"))
    heading, side = (0 if not match else 1 if "right" in match[0] else -1 for match in sideways)
    changes = rules["changes"]
    found = [(match, kind) for kind in changes if (match := search(changes[kind]["verbs"]))]
    if not found:
        kinds = (kind for kind, patterns in rules["states"].items() if search(patterns))
        return Event(next(kinds, "thing"), heading=heading, side=side)
    match, kind = min(found, key=lambda pair: pair[0].start())
    thing = _acted_on(text[: match.start()], text[match.start() :].partition(" ")[2])
    before, after = (changes[kind].get(when, "").format(thing) for when in ("before", "after"))
    return Event(kind, before, after, changes[kind].get("descent", 0), heading, side)


@cache
def _rules(verbs: str) -> dict[str, Any]:
    """A file that `extends` another replaces only the entries that it names."""
    rules = tomllib.loads(Path(__file__).with_name(f"{verbs}.toml").read_text("utf-8"))
    if "extends" not in rules:
        return rules
    return {name: table | rules.get(name, {}) for name, table in _rules(rules["extends"]).items()}


def _acted_on(subject: str, rest: str) -> str:
    """The words after the verb, or those before it in "the door opens" and "a cup is taken"."""
    thing = re.sub(_AFTER_THE_OBJECT, "", " " + re.sub(r"^(?:down|up|out|away)\b ?", "", rest))
    return thing.strip() or re.sub(r" (?:is|are|was|were|gets|being)\b", "", subject).strip()
