"""Telling from an English sentence's verb what kind of event it describes.

The encoder sees single frames, in which entering and leaving look the same. A change is known by
the state before it against the state after it, and by the way that the picture moves.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from vidwhen.text.words import lower_words

_GO = (
    r"(?:walk(?:s|ed|ing)?|run(?:s|ning)?|ran|com(?:es?|ing)|came|go(?:es|ing)?|went|"
    r"step(?:s|ped|ping)|driv(?:es?|ing)|drove|rid(?:es?|ing)|rode|fl(?:ies|ying|ew)|"
    r"rush(?:es|ed|ing)|mov(?:es?|ed|ing))(?: back)?"
)
_FEW = r"(?: \w+){0,3}?"
_SWITCH, _LIGHT = r"(?:turn|switch)\w*", r"(?:light|lamp)s?"
# "Takes a photo" picks nothing up.
_NOT_TAKEN = (
    r"(?!(?: \w+){0,3} (?:pictures?|photos?|photographs?|selfies?|videos?|drinks?|sips?|bites?|"
    r"nap|seat|look|break|bath|shower|walk|notes?|turns?|medicines?|pills?|part|place)\b| off\b)"
)
_NO_ARTICLE = r"(?<!\ba )(?<!\ban )(?<!\bthe )(?<!\bis )(?<!\bare )(?<!\bwith )(?<=\w )"


class _Change(NamedTuple):
    verbs: str
    before: str = ""
    after: str = ""
    """What a frame shows on either side of it, with {} for the thing that it acts on."""
    descent: int = 0
    """1 if the picture moves down, and -1 if up."""


_STANDING, _SITTING = "a person standing", "a person sitting"
_CHANGES = {
    "lights on": _Change(
        rf"{_SWITCH}(?: on{_FEW} {_LIGHT}|{_FEW} {_LIGHT} on)|"
        rf"{_LIGHT} (?:is )?(?:com|go|turn)\w* on"
    ),
    "lights off": _Change(
        rf"{_SWITCH}(?: off{_FEW} {_LIGHT}|{_FEW} {_LIGHT} off)|"
        rf"{_LIGHT} (?:is )?(?:go|turn)\w* (?:off|out)"
    ),
    "falls": _Change(
        r"(?<!snow )(?<!rain )(?<!night )(?:falls?|falling|fell)(?! asleep)|collaps(?:es?|ed|ing)|"
        r"tumbl(?:es?|ed|ing)|(?:trips?|tripp(?:ed|ing)|topples?|knock(?:s|ed|ing)?) over",
        _STANDING,
        "a person lying on the floor",
        1,
    ),
    "stands up": _Change(
        r"(?:stands?|standing|stood|gets?|getting|got)(?: back)? up|rises from",
        _SITTING,
        _STANDING,
        -1,
    ),
    "sits down": _Change(
        r"(?:sits?|sitting|sat)(?: back)? down|tak(?:es?|ing) a seat", _STANDING, _SITTING, 1
    ),
    "lies down": _Change(
        r"(?:lies?|lays?)(?: back)? down(?! an? | the )", _STANDING, "a person lying down", 1
    ),
    "appears": _Change(
        r"enter(?:s|ed|ing)?|arriv(?:es?|ed|ing)|appear(?:s|ed|ing)?(?! to)|com(?:es?|ing) in|"
        rf"{_GO} (?:into|inside|in(?= through| from| with| and|$))"
    ),
    "vanishes": _Change(
        rf"{_NO_ARTICLE}leaves(?=$| the| an?\b| through| with| and| by)|leav(?:e|ing)|"
        r"exit(?:s|ed|ing)|depart(?:s|ed|ing)?|disappear(?:s|ed|ing)?|vanish(?:es|ed|ing)?|"
        rf"{_GO} (?:out(?= of| through|$)|away|off(?=$))"
    ),
    "takes": _Change(
        rf"pick(?:s|ed|ing)?{_FEW} up|(?:takes?|taking|took|taken){_NOT_TAKEN}|grab(?:s|bed|bing)?|"
        r"lift(?:s|ed|ing)|remov(?:es?|ed|ing)",
        "{}",
        "a person holding {}",
        -1,
    ),
    "puts": _Change(
        rf"(?:puts?|putting)(?! on\b(?! (?:an?|the) (?:table|shelf|floor|desk)))|plac(?:es|ed|ing)|"
        rf"(?:sets?|setting){_FEW} down|drop(?:s|ped|ping)",
        "a person holding {}",
        "{}",
        1,
    ),
    "opens": _Change(rf"{_NO_ARTICLE}open(?= \w)|opens|opening|opened", "{}, closed", "{}, open"),
    "closes": _Change(
        rf"{_NO_ARTICLE}(?:close(?! to| up| by)|closed|shut)(?= \w)|closes|closing|shuts|shutting",
        "{}, open",
        "{}, closed",
    ),
}
_PEOPLE = r"(?:person|people|someone|somebody|man|men|woman|women|boy|girl|child|he|she|they)"
_NOT_VERBS = r"(?:wear|build|ceil|paint|liv|park|din|morn|even|cloth|swimm(?=ing pool)|\w*th)ing\b"
# The first that fits is taken.
_OTHERS = {
    "empty": r"nobody|no one|no (?:people|person|cars?|traffic)|deserted|"
    r"(?:room|road|street) is empty|empty (?:\w+ )?(?:room|road|street|hall(?:way)?|corridor|"
    r"office|kitchen|yard|garden|scene|stage|shop|aisle|platform|lane|path|park|lot|driveway)s?",
    "moves": rf"{_GO}|pass(?:es|ed|ing)?|cross(?:es|ed|ing)|thr(?:ows?|owing|ew)|"
    r"toss(?:es|ed|ing)?|jump(?:s|ed|ing)?|danc(?:es?|ed|ing)|wav(?:es|ed|ing)|"
    r"kick(?:s|ed|ing)?|climb(?:s|ed|ing)?|swim(?:s|ming)?(?! pool)|crawl(?:s|ed|ing)?|"
    r"bend(?:s|ing)?|roll(?:s|ed|ing)|hop(?:s|ped|ping)|(?<!\bthe )(?<!\ba )left to right",
    "stays": r"(?:stands|standing|sits?|sitting|seated|lies|lying|laying|wait(?:s|ing)|"
    r"sleep(?:s|ing)|asleep|parked)(?!.* (?:\w+ing|and)\b)",
    "acts": rf"(?!{_NOT_VERBS})\w{{2,}}ing|{_PEOPLE} (?!(?:in|with|at|on|by|near|next|behind|"
    r"dressed|wearing|wears|is wearing|and)\b)\w+",
}
_GROUPS = {
    "change": {*_CHANGES},
    "movement": {*_CHANGES, "moves"},
    "arrival": {"appears", "vanishes"},
    "posture": {"falls", "stands up", "sits down", "lies down"},
    "lights": {"lights on", "lights off"},
    "handling": {"takes", "puts"},
    "quick": {"moves", "closes", "appears", "vanishes", "falls", "stands up", "sits down"},
    "sight": {"thing", "empty"},
}
_AFTER_THE_OBJECT = r" (?:from|on|onto|in|into|to|off|out|down|up|and|with|behind|somewhere)\b.*"
_HEADING = (
    r"\b(?:to|towards?|walks|walking|moves|moving|goes|going|runs|drives) (?:the )?(left|right)\b"
)
_SIDE = r"\b(?:on|at) the (left|right)\b|\b(left|right)most\b"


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


def event_of(sentence: str) -> Event:
    text = " ".join(lower_words(sentence.replace("/", " or ")))
    heading, side = (_left_or_right(pattern, text) for pattern in (_HEADING, _SIDE))
    found = [
        (match, kind)
        for kind, change in _CHANGES.items()
        if (match := re.search(rf"\b(?:{change.verbs})\b", text))
    ]
    if not found:
        kinds = (kind for kind, words in _OTHERS.items() if re.search(rf"\b(?:{words})\b", text))
        return Event(next(kinds, "thing"), heading=heading, side=side)
    match, kind = min(found, key=lambda pair: pair[0].start())
    _, before, after, descent = _CHANGES[kind]
    thing = _acted_on(text[: match.start()], text[match.start() :].partition(" ")[2])
    return Event(kind, before.format(thing), after.format(thing), descent, heading, side)


def _acted_on(subject: str, rest: str) -> str:
    """The words after the verb, or those before it in "the door opens" and "a cup is taken"."""
    thing = re.sub(_AFTER_THE_OBJECT, "", " " + re.sub(r"^(?:down|up|out|away)\b ?", "", rest))
    return thing.strip() or re.sub(r" (?:is|are|was|were|gets|being)\b", "", subject).strip()


def _left_or_right(pattern: str, text: str) -> int:
    match = re.search(pattern, text)
    return 0 if match is None else 1 if "right" in match[0] else -1
