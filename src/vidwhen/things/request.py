"""Reading a sentence as a subject, what it looks like and how it moves.

A word that is in doubt makes the sentence an action, which frames and crops judge whole.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from vidwhen.text.words import lower_words
from vidwhen.things.languages import Gloss, gloss
from vidwhen.things.motion import Motion
from vidwhen.tracking.kinds import COLOURS, KIND_WORDS, PERSON, in_group, read_wanted

_OPENING = re.compile(
    r"^(?:(?:we|i|you) see|there (?:is|are|was|were)|(?:is|are|was|were) there|show me|find|"
    r"(?:an?|the) (?:shot|clip|video|moment|time) (?:of|when|where)|when(?: does| did| do| is)?) "
)
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_COUNTS = {word: count for count, word in enumerate(_NUMBERS, 1)}
_COUNTS |= {"twelve": 12, "fifteen": 15, "twenty": 20, "both": 2, "several": 3, "many": 5}
_COMPANIES = {"couple": 2, "pair": 2, "group": 3, "family": 3, "herd": 3, "flock": 3, "pack": 3}
_COMPANY = re.compile(rf"^(?:\w+ ){{0,2}}?({'|'.join(_COMPANIES)}) of ")
_DETERMINERS = {"a", "an", "the", "some", "any", "another", "his", "her", "its", "their", "no"}
_LINKS = {"with", "without", "in", "on", "at", "of", "by", "near", "next", "beside", "behind"}
_LINKS |= {"under", "from", "to", "and", "or", "wearing", "dressed", "side", "together", "inside"}
_HAVING = {"carrying", "holding", "pushing", "pulling", "riding", "wearing"}
_ADJECTIVES = {*COLOURS, "gray", "silver", "dark", "light", "bright", "big", "large", "small"}
_ADJECTIVES |= {"oncoming", "leftward", "rightward"}
_ADJECTIVES |= {"little", "long", "short", "old", "young", "striped", "parked", "moving"}
_BEFORE_NO_VERB = _DETERMINERS | _LINKS | _ADJECTIVES | set(_COUNTS)
_IRREGULAR_PLURALS = {"people", "men", "women", "children", "mice", "geese", "deer", "sheep"}
_IRREGULAR_VERBS = {"is", "are", "were", "ran", "came", "went", "drove", "rode", "flew"}
_IRREGULAR_VERBS |= {"stood", "sat", "fell", "took", "put", "got", "who", "that"}
_ENGLISH = {"the", "with", "from", "and", "his", "her", "its", "are", "at", "on", "into", "by"}
_SCENES = {"traffic", "crowd"}  # many things that are meant as one

_SIDE = r"(left|right|top|bottom)(?: hand)?(?: side| edge)?"
_PICTURE = r"(?:the )?(?:picture|frame|image|screen|view|shot|scene|sight)"
_OF_PICTURE = rf"(?: of {_PICTURE})?"
_GROUNDS = r"the (?:room|yard|garden|area|street|road|square|field|drive(?:way)?|car park|lot)"
_RUN = r"run(?:s|ning)?|ran|jog(?:s|ged|ging)?|sprint(?:s|ed|ing)?"
_GO = (
    rf"(?:{_RUN}|walk(?:s|ed|ing)?|stroll(?:s|ed|ing)?|com(?:es?|ing)|came|go(?:es|ing)?|went|"
    r"driv(?:es?|ing)|drove|rid(?:es?|ing)|rode|mov(?:es?|ed|ing)|head(?:s|ed|ing)|"
    r"travel(?:s|l?ed|l?ing)?|pass(?:es|ed|ing)?|cross(?:es|ed|ing)?|approach(?:es|ed|ing)?|"
    r"fl(?:y|ies|ying|ew)|wander(?:s|ed|ing)?|trot(?:s|ted|ting)?|scurr(?:y|ies|ied|ying)|"
    r"hop(?:s|ped|ping)?|(?:creep|sneak|prowl|roam|dart|scamper)(?:s|ed|ing)?|waddl(?:es?|ed|ing))"
)
_HEADINGS = {
    "right": r"from (?:the )?left to (?:the )?right|left to right|(?:to|towards?) the right",
    "left": r"from (?:the )?right to (?:the )?left|right to left|(?:to|towards?) the left",
    "towards": r"(?:towards?|(?<!close )(?<!next )to|at) (?:the camera|us)|closer|nearer",
    "away": r"away from (?:the camera|us)|into the distance",
    "up": rf"upwards?|(?:to|towards?) the top|up {_PICTURE}|(?:(?<=moves )|(?<=goes ))up$",
    "down": rf"downwards?|(?:to|towards?) the bottom|down {_PICTURE}|down$",
}
_OPPOSITES = {"left": "right", "right": "left", "top": "down", "bottom": "up"}
_PLACE = re.compile(
    r"\b(?:in|on|at|by|near|along) the (?=top|upper|bottom|lower|left|right|middle|cent)"
    r"(?:(top|upper|bottom|lower) ?)?(?:(left|right) ?)?(?:middle|cent(?:re|er))?"
    rf"(?: ?hand)?(?: ?(?:corner|side|edge|wall|half|part|lane))?{_OF_PICTURE}(?= ?$)"
)
# The first that fits the start of the predicate is taken.
_VERBS = {
    "enters": rf"(?:enter(?:s|ed|ing)?|appear(?:s|ed|ing)?|arriv(?:es?|ed|ing)|shows? up|"
    rf"pull(?:s|ed|ing)? in(?:to {_GROUNDS})?$|"
    r"return(?:s|ed|ing)?(?=$| from)|"
    r"land(?:s|ed|ing)?(?=$| on| at)|"
    rf"{_GO} in(?=$| from)|{_GO} into(?= {_PICTURE}| {_GROUNDS}))(?: {_PICTURE}| {_GROUNDS})?",
    "leaves": rf"(?:leav(?:es?|ing)|left|exit(?:s|ed|ing)?|disappear(?:s|ed|ing)?|depart(?:s|ed)?|"
    rf"takes? off|pull(?:s|ed|ing)? (?:away|out(?: of)?)|{_GO} (?:off|out(?: of)?))"
    rf"(?: {_PICTURE}| {_GROUNDS}|(?=$| (?:on|at|to|by) the {_SIDE}))",
    "stops": r"stop(?:s|ped|ping)?|halt(?:s|ed)?|parks|pull(?:s|ed|ing)? (?:up|over)|"
    r"comes? to a (?:stop|halt)",
    "stays": r"(?:stand(?:s|ing)?|stood|stay(?:s|ed|ing)?|wait(?:s|ed|ing)?|parked|stationary|"
    r"still|loiter(?:s|ed|ing)?)(?! up\b)(?: still)?",
    "turns": r"turn(?:s|ed|ing)?(?= (?:to the )?(?:left|right)$| a?round$|$)(?: a?round)?",
    "runs": rf"(?:{_RUN})",
    "moves": _GO,
}
_IS_THERE = r"^(?:visit(?:s|ed|ing)?|perch(?:es|ed|ing)?|seen|visible|present|there|here)\b ?"
_HEADED = {"oncoming": "towards the camera", "leftward": "left", "rightward": "right"}
_ANYTHING = re.compile(r"(?:any |some )?(?:movement|motion|activity)|(?:what|anything) happen.*")
_CARRIES = r"(?:carr(?:y|ies|ied|ying)|wears?|wore|has|have|push(?:es|ed|ing)?|pull(?:s|ed|ing)?)"
_LOAD = rf"\b(?:with|{'|'.join(sorted(_HAVING))}) .+"
# Ways of going that a path cannot tell from walking.
_GAIT = (
    r"(?:sail|swim|crawl|climb|float|drift|roll|skat|cycl|pedal|glid|slid|gallop|revers|speed)\w*"
)
_RIDES = r"(?:rid(?:es?|ing)|rode|driv(?:es?|ing)|drove) (?:on )?(?=an? )"
_MANNER = re.compile(r"^(?:(?:past|by|back|away|a?round|along|across|over|through|up|\w+ly)\b ?)+$")
_SETTING = re.compile(
    r"(?:(?:across|along|past|on|in|at|by|near|beside|next to|down|up|over|a?round|towards?|"
    r"close to|in front of|behind|under) |(?=the ))"
    r"(?!.* to\b|\w+ .+ \w+ing\b)(.+)"
)
_THROUGH = re.compile(
    r"(?:(?:in|out) )?(?:through|into|onto|out of|(?:up )?to(?= the)) ((?:\w+ ){1,2}\w+)"
)
_WHERE = r" (?:at|near|by|beside|behind|under|next to|(?:on|in) the) "
_NOBODY = re.compile(
    r"(?:nobody|no ?one|no (?:people|person)|no (cars?|traffic|vehicles?|animals?|birds?))"
    rf"(?: is| are)?(?: there| here| around| (?:in|on|at) (?:{_PICTURE}|{_GROUNDS}|the feeder))?"
)


@dataclass(frozen=True)
class Request:
    """What a sentence asks of a track."""

    noun: str
    """The subject's head, such as "van" or "woodpecker"."""
    looks: str
    """All that a crop can show: "a man in a red hat rides a bicycle", without "to the left"."""
    motion: Motion
    count: int = 1
    together: bool = False
    """Whether that many must be close to each other."""
    setting: str = ""
    """Where it happens, such as "the grass"."""
    on_foot: bool = False
    through: bool = False
    """Whether it goes through, into or out of the setting, which frames may be able to time."""
    acts: bool = False
    """Whether the subject does something that its path cannot show, such as sitting down."""
    absent: bool = False
    """Whether the times without the subject are asked for."""

    @property
    def has_looks(self) -> bool:
        """Whether more is said of the subject's looks than its kind."""
        said = set(self.looks.split()) - _DETERMINERS - {*self.noun.split(), "he", "she", "they"}
        return bool(said) and not self.acts

    @property
    def is_person(self) -> bool:
        return _is_person(self.noun)


@lru_cache(256)
def read_request(sentence: str) -> Request | None:
    """None if the sentence has no plain subject."""
    request = _read_english(sentence)
    if (request and request.motion.verb) or _ENGLISH.intersection(lower_words(sentence)):
        return request
    glossed = gloss(sentence)
    return _read_gloss(glossed) if glossed and (glossed.verbs or glossed.ways) else request


def is_unread(sentence: str) -> bool:
    """Whether it seems to be in a language in which no movement could be read."""
    words = lower_words(sentence)
    known = (
        word in _BEFORE_NO_VERB | _IRREGULAR_VERBS
        or _is_noun(word)
        or _is_inflected(word, "ing", "ed")
        for word in words
    )
    return len(words) >= 4 - (not sentence.isascii()) and not any(known) and not gloss(sentence)


def _read_gloss(glossed: Gloss) -> Request | None:
    """The crops judge the words that the glossary lacks."""
    count, noun, verb, way, rest, says_more = glossed
    if verb in ("", "moves") and way.startswith("from the"):
        verb = "enters"
    if verb in ("enters", "leaves", "stops") and not way.endswith(("left", "right")):
        way = ""
    request = _read_english(f"{count or 'a'} {noun or 'thing'} {verb or 'moves'} {way}")
    if request and not noun:
        return replace(request, noun=rest, looks=rest) if says_more else request
    return replace(request, looks=rest) if request and says_more else request


def _read_english(sentence: str) -> Request | None:
    text = _OPENING.sub("", " ".join(lower_words(sentence)))
    if nobody := _NOBODY.fullmatch(text):
        return Request(nobody[1] or "person", nobody[1] or "a person", Motion(), absent=True)
    if re.fullmatch(rf"(?:{_GROUNDS}|the feeder) is empty", text):
        return Request("something", "something", Motion(), absent=True)
    text = "something moves" if _ANYTHING.fullmatch(text) else text
    count, together, words = _counted(text)
    verb = _main_verb_place(words)
    subject, predicate = words[:verb], " ".join(words[verb:])
    head = next(
        (n for n, word in enumerate(subject) if n and word in _LINKS | _HAVING), len(subject)
    )
    if not head or subject[head - 1] in _SCENES or _DETERMINERS.intersection(subject[1:head]):
        return None
    noun = _noun(subject[:head])
    if subject[head : head + 1] == ["or"]:
        noun = " ".join(subject)
    if noun in _COMPANIES:
        noun, count, together = "people", _COMPANIES[noun], True
    if not predicate and head > 1 and _read_verb(subject[head - 2])[0]:  # "a parked van"
        predicate = subject.pop(head - 2)
    elif not predicate and head > 2 and _read_verb(subject[head - 3])[0]:  # "a parked white van"
        predicate = subject.pop(head - 3)
    if not predicate and (headed := next(filter(_HEADED.get, subject), None)):
        subject, predicate = [w for w in subject if w != headed], f"moves {_HEADED[headed]}"
    looks = " ".join(subject)
    if not predicate and (way := re.search(rf" from (?:the )?{_SIDE}.*", looks)):
        looks, predicate = looks[: way.start()], f"moves{way[0]}"
    if not predicate and (where := re.search(_WHERE + "| in an? " * (not _is_person(noun)), looks)):
        looks, predicate = looks[: where.start()], looks[where.start() :].strip()
    if side_by_side := re.search(r" ?\b(?:side by side|together)\b", text):
        looks, predicate = (part.replace(side_by_side[0], "") for part in (looks, predicate))
    request = Request(noun, looks, Motion(), count, together or bool(side_by_side))
    if plain := _with_predicate(request, predicate):
        return plain
    going = _with_predicate(request, re.sub(rf"^(?:is |are )?{_GAIT}", "moves", predicate))
    motion = going.motion if going and going.motion.heading else Motion()
    return replace(request, looks=text, motion=motion, acts=True)


def _counted(text: str) -> tuple[int, bool, list[str]]:
    """How many, whether they are a company, and the other words."""
    if company := _COMPANY.match(text):
        return _COMPANIES[company[1]], True, text[company.end() :].split()
    if bound := re.match(r"(more than|at least) (?!more than|at least)(.+)", text):
        count, together, words = _counted(bound[2])
        return count + (bound[1] == "more than"), together, words
    first, *rest = text.split() or [""]
    if first in _COUNTS or (first.isascii() and first.isdigit() and len(first) < 4):
        return _COUNTS.get(first) or max(int(first), 1), False, rest
    return 1, False, text.split()


def _main_verb_place(words: list[str]) -> int:
    """In "a man carrying a box walks in", what comes before "walks" is all subject."""
    first = _verb_place(words)
    if words[first:] and words[first] not in _HAVING:
        return first
    for place in range(first + 2 if words[first:] else 2, len(words)):
        if words[place] in ("and", "while", "as", "then"):
            break
        is_verb = words[place].endswith("s") and _read_verb(" ".join(words[place:]))[0]
        if is_verb and words[place - 1] not in _BEFORE_NO_VERB - {"on"}:
            return place
    return first


def _verb_place(words: list[str]) -> int:
    in_head, is_plural = True, False
    for place in range(1, len(words)):
        before, word = words[place - 1 : place + 1]
        in_head = in_head and before not in _LINKS
        is_plural = is_plural or (word == "and" and in_head)
        if before in _ADJECTIVES and not in_head and re.fullmatch(_GO, word):  # "in black walks"
            return place
        if before in _BEFORE_NO_VERB or word in _LINKS | _DETERMINERS or _is_noun(word):
            continue
        if in_head:
            is_plural = before in {*_IRREGULAR_PLURALS, *_COMPANIES} or _is_inflected(before, "s")
        # After "people", and after "person" in terse labels, a verb has no ending.
        is_bare = in_head and (is_plural or _is_person(before)) and not word.startswith("'")
        is_bare = is_bare or (
            bool(re.fullmatch(_GO, word)) if is_plural else in_head and word == "left"
        )
        if is_bare or word in _IRREGULAR_VERBS or _is_inflected(word, "s", "ing", "ed"):
            return place
    return len(words)


def _is_inflected(word: str, *endings: str) -> bool:
    return len(word) > 3 and word.endswith(endings) and not word.endswith(("ss", "us"))


def _is_noun(word: str) -> bool:
    return bool(read_wanted(word)[0].kinds) and not _read_verb(word)[0]


def _is_person(word: str) -> bool:
    return word in ("he", "she", "they") or read_wanted(word)[0].kinds == in_group(PERSON)


def _noun(words: list[str]) -> str:
    """The last word, or the last two if they are one name or the last alone is none."""
    last, pair = words[-1], " ".join(words[-2:])
    if last in ("he", "she", "they"):
        return "person"
    if pair in KIND_WORDS:  # "red fox"
        return pair
    if last in _COMPANIES or words[-2:-1] in ([], *([w] for w in _DETERMINERS | _ADJECTIVES)):
        return last
    wanted = read_wanted(pair)[0]
    return last if _is_noun(last) and " " not in wanted.noun else pair


def _read_verb(predicate: str) -> tuple[str, str]:
    """The name of the motion that it starts with, if any, and the words after that."""
    for verb, pattern in _VERBS.items():
        if match := re.match(rf"(?:{pattern})\b", predicate):
            return verb, predicate[match.end() :].strip()
    return "", predicate


def _with_predicate(request: Request, predicate: str) -> Request | None:
    """None if the predicate says more than a track and its crops can show."""
    predicate = re.sub(r"^(?:(?:who|that|is|are|was|were|\w+ly)\b ?)+", "", predicate)
    predicate = re.sub(_IS_THERE, "", predicate)
    if not request.is_person:  # who might be leaving a parcel
        predicate = re.sub(r"^(leaves?|leaving) the \w+(?: \w+)?$", r"\1", predicate)
    if re.search(r" (?:and|while|then|as) ", predicate):
        return None
    looks, heading = request.looks, ""
    for way, pattern in _HEADINGS.items():
        if re.match(_GO, predicate) and (match := re.search(rf" (?:{pattern})\b", predicate)):
            heading, predicate = way, predicate[: match.start()] + predicate[match.end() :]
            break
    if predicate.startswith("approach"):
        heading = heading or "towards" * (" " not in predicate or predicate.endswith("camera"))
    verb, rest = _read_verb(predicate)
    if re.match(rf"{_RIDES}|{_CARRIES} (?!(?:up|over|in|into|out|away)\b)", predicate):
        verb, rest, looks = "moves" * (verb == "moves"), "", f"{looks} {predicate}"
    elif verb and (load := re.search(_LOAD, rest)):
        rest, looks = rest[: load.start()].strip(), f"{looks} {load[0]}"
    motion = Motion(verb, heading)
    if predicate.startswith("fl") and rest == "away":
        motion, rest = Motion("leaves"), ""
    if verb and (side := re.fullmatch(rf"(?:(from|on|at|to|by) the )?{_SIDE}{_OF_PICTURE}", rest)):
        if verb in ("enters", "leaves"):
            motion, rest = motion._replace(edge=side[2]), ""
        elif verb in ("moves", "runs", "turns") and side[1] in (None, "to", "from"):
            way = _OPPOSITES[side[2]] if side[1] == "from" else side[2]
            motion, rest = motion._replace(heading=way), ""
    if place := _PLACE.search(rest):
        across = {"left": -1, "right": 1, None: 0}[place[2]]
        down = {"top": -1, "upper": -1, "bottom": 1, "lower": 1, None: 0}[place[1]]
        motion, rest = motion._replace(place=(across, down)), rest[: place.start()].strip()
    on_foot = bool(re.match(rf"walk|stroll|{_RUN}", predicate)) or "pedestrian" in request.noun
    request = replace(request, looks=looks.strip(), motion=motion, on_foot=on_foot)
    if not rest or _MANNER.match(rest):
        return request
    if motion.happens and (passed := _THROUGH.fullmatch(rest)):
        return replace(request, setting=passed[1], through=True)
    setting = _SETTING.fullmatch(re.sub(r"^(?:past|by) (?=close|in|on)|\b\w+ly ", "", rest))
    if setting and "camera" in setting[1]:
        return request
    return replace(request, setting=setting[1]) if setting else None
