"""Sentences that are in a video and sentences that are not, to fit the score and to report on it.

The tables in labels/ are model-labelled, from contact sheets. The rest is derived by rule from the
datasets' own labels, so a few cases are wrong.
"""

import csv
import math
import random
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import DATA
from vidwhen.core.verdict import without_article
from vidwhen.localize.zero_shot.concepts import spellings
from vidwhen.localize.zero_shot.params import DEFAULT
from vidwhen.localize.zero_shot.parts import split_parts

LABELS = Path(__file__).with_name("labels")
SUBJECT = re.compile(
    r"^((an?|the|another|one) )?(young |little )?"
    r"(man|woman|person|girl|boy|guy|lady|someone)\b( they)?"
)
ANIMALS = ["a cat", "a dog", "a horse", "a bird", "a monkey", "a robot", "a bear", "a rabbit"]
NOT_IN_THESE_HOMES = [
    *("a dog", "a cat", "a car", "a bicycle", "a guitar", "a horse", "an umbrella", "a ladder"),
    *("a baby", "a piano", "a suitcase", "fire", "a beach", "a street", "a ball", "a bird"),
    *("a stroller", "a pizza", "a helmet", "a forest"),
]
IN_SOME_HOMES = [
    *("a bed", "a sofa", "a refrigerator", "a laptop", "a staircase", "a television", "a broom"),
    *("a toilet", "a kitchen", "a bathroom", "a garage", "an office", "a stove", "a backpack"),
]
PEOPLE = ["a person", "people", "someone"]
CHANGES = {
    "a person sits down": ("c151", "c010 c011 c059 c123 c125 c135"),
    "a person stands up": ("c154", ""),
    "a person falls over": (None, ""),
    "someone turns on the light": ("c104", "c103"),
    "someone turns off the light": ("c105", "c103"),
    "a person opens a door": ("c008", "c113 c143"),
    "a person closes a door": ("c006", "c112 c142"),
}


class Case(NamedTuple):
    video: Path
    text: str
    present: bool
    span: tuple[float, float] = (0, math.inf)


def sample_of_test_reels(count):
    """For what is too slow to ask of them all. A larger sample holds every smaller one."""
    reels = sorted((DATA / "reels/test").glob("*.mp4"))
    random.Random(0).shuffle(reels)
    return reels[:count]


def tuning():
    """From the train and val splits only."""
    rng, both = random.Random(0), ("train", "val")
    sets = {
        "home video": verdicts("takes/train-verdicts.csv"),
        "reels: captions": [case for split in both for case in captions(split)],
        "reels: plain words": plain_words(both),
        "reels: nouns of captions": [case for split in both for case in caption_nouns(split)],
    }
    made = defaultdict(list)
    for derive in (_homes, _home_sentences, _empty_rooms, _reel_people, _reel_near_misses):
        for name, case in derive(rng):
            made[name].append(case)
    return {name: list(dict.fromkeys(cases)) for name, cases in (sets | made).items()}


def verdicts(name):
    folder = (DATA / name).parent
    return [Case(folder / r["video"], r["text"], r["present"] == "1") for r in _rows(DATA / name)]


def tuning_for_takes():
    """With near misses in free wording, and changes. The fit of relevance leaves those out."""
    return tuning() | {"near misses": _near_misses(), "changes": list(_changes())}


def _changes():
    """Every training home is asked for each. An action that may hold one leaves it unasked."""
    homes = {case.video for case in verdicts("takes/train-verdicts.csv")}
    actions = {row["id"]: row["actions"] for row in _charades()}
    for video in sorted(homes):
        done = {action[:4] for action in actions[video.stem].split(";")}
        for text, (action, doubtful) in CHANGES.items():
            if action in done or not done.intersection(doubtful.split()):
                yield Case(video, text, action in done)
    for row in _rows(LABELS / "brief-events.csv"):
        yield Case(_take(row["video"]), row["text"], True)
    for row in _rows(LABELS / "lasting.csv"):
        if SUBJECT.match(row["text"]) and row["start"] == "0" and _take(row["video"]) in homes:
            yield Case(_take(row["video"]), "a person enters", False)


def _near_misses():
    videos = {
        path.stem: path for name in ("takes", "cameras") for path in (DATA / name).rglob("*.mp4")
    }
    return [
        Case(videos[row["video"]], text, column == "shows")
        for row in _rows(LABELS / "near-misses.csv")
        for column in ("shows", "does_not")
        for text in _list(row[column])
    ]


def captions(split):
    """Each reel is asked its own captions, and those of the next reel."""
    return [
        Case(video, clip["text"], present)
        for video, its_clips, following in _with_next(split)
        for present, clips in ((True, its_clips), (False, following))
        for clip in clips
    ]


def caption_nouns(split):
    """The things that those captions name. One that is absent is in no caption of the reel."""
    cases = []
    for video, its_clips, following in _with_next(split):
        present, absent = (_things(c["text"] for c in clips) for clips in (its_clips, following))
        for name in dict.fromkeys(present + absent):
            cases += [Case(video, text, name in present) for text in (name, without_article(name))]
    return list(dict.fromkeys(cases))


def plain_words(splits):
    """One or two words for what a reel shows, and those of the reel before that it does not."""
    reels = [row for row in _rows(LABELS / "reels.csv") if row["reel"].startswith(splits)]
    cases = []
    for reel, other in zip(reels, reels[-1:] + reels[:-1], strict=True):
        video, shows = _reel(reel["reel"]), _list(reel["shows"])
        allowed = [*shows, *_list(reel["may_show"]), "a man", "a woman", "women"]
        cases += [Case(video, text, True) for text in shows]
        cases += [Case(video, text, False) for text in _list(other["shows"]) if text not in allowed]
    return cases


def _homes(rng):
    scripts = _scripts()
    for home in _rows(LABELS / "homes.csv"):
        video, who, colour = _take(home["video"]), home["who"], home["colour"]
        things, does = _things(_list(home["things"])), f"a person {_list(home['does'])[0]}"
        known = scripts[video.stem] + home["things"]
        elsewhere = [name for name in IN_SOME_HOMES if without_article(name) not in known]
        absent = [*rng.sample(NOT_IN_THESE_HOMES, 2), rng.choice(elsewhere)]
        animal, beside = rng.choice(ANIMALS[:2] * 2 + ANIMALS), things[-1]
        carried = rng.choice(["a dog", "an umbrella", "a guitar", "a bicycle", "a suitcase"])
        texts = {
            "homes: plain words": [
                [rng.choice([name, without_article(name)]) for name in names]
                for names in (things, absent)
            ],
            "homes: another action": [
                [f"a person {action}" for action in _list(home[column])]
                for column in ("does", "does_not")
            ],
            "homes: another subject": [
                [f"a person next to {beside}"],
                [f"{animal} {rng.choice(['sniffs at', 'walks past', 'next to'])} {beside}"],
            ],
            "homes: one more object": [[does], [f"{does} with {carried}"]],
            "people": [["a person", rng.choice(PEOPLE[1:])], []],
        }
        if colour:
            alike = {"red", "pink", "orange"} if colour in ("red", "orange") else {colour}
            wrong = rng.choice(sorted({"red", "blue", "green", "yellow", "pink"} - alike))
            texts["homes: another colour"] = [[f"a {who} wearing {c}"] for c in (colour, wrong)]
        if who != "person" and home["video"] != "DNXBJ":  # which shows a man and a woman
            pair = (f"a {who}", "a man" if who == "woman" else "a woman")
            texts["homes: man or woman"] = [[one, does.replace("a person", one)] for one in pair]
        for name, (present, missing) in texts.items():
            yield from ((name, Case(video, text, text in present)) for text in present + missing)


def _home_sentences(rng):
    """Charades-STA's, against other homes' that name no thing of this one, and with an animal."""
    rows = [row for row in _rows(DATA / "takes/train.csv") if row["kind"] == "sentence"]
    scripts, named = _scripts(), {row["text"]: _things([row["text"]]) for row in rows}
    for path, text in dict.fromkeys((row["video"], row["text"]) for row in rows):
        video = DATA / "takes" / path
        others = [
            other
            for other, things in named.items()
            if things and not any(without_article(name) in scripts[video.stem] for name in things)
        ]
        yield "homes: sentences", Case(video, text, True)
        yield "homes: sentences", Case(video, rng.choice(others), False)
        if SUBJECT.match(text):
            yield "homes: another subject", Case(video, text, True)
            swapped = SUBJECT.sub(rng.choice(ANIMALS[:2] * 2 + ANIMALS), text)
            yield "homes: another subject", Case(video, swapped, False)


def _empty_rooms(rng):
    for room in _rows(LABELS / "empty-rooms.csv"):
        video, span = _take(room["video"]), (float(room["start"]), float(room["end"]))
        yield from (("people", Case(video, text, False, span)) for text in PEOPLE)
        for opening in ("a person stands by", "someone walks past", "a person near"):
            yield "homes: empty rooms", Case(video, f"{opening} {room['thing']}", False, span)
            yield "homes: empty rooms", Case(video, f"{opening} {room['thing']}", True)


def _reel_people(rng):
    clips = _clips("train") | _clips("val")
    for reel in _rows(LABELS / "reels.csv"):
        video = _reel(reel["reel"])
        for present, column in ((True, "clips_with_people"), (False, "clips_without")):
            for clip in (clips[video][int(number)] for number in _list(reel[column])):
                start, end = float(clip["start"]), float(clip["end"])
                middle = (0.7 * start + 0.3 * end, 0.3 * start + 0.7 * end)  # what the sheet showed
                yield from (("people", Case(video, text, present, middle)) for text in PEOPLE[:2])


def _reel_near_misses(rng):
    """A caption with an animal for its subject, or with another thing for one that it names."""
    concepts = dict.fromkeys(
        c for meanings in spellings(DEFAULT.vocabulary).values() for c in meanings
    )
    objects = [without_article(c.name) for c in concepts if c.kind in ("subject", "object")]
    for video, clips in (_clips("train") | _clips("val")).items():
        texts = [clip["text"] for clip in clips]
        unnamed = [name for name in objects if name not in " ".join(texts)]
        for text in [text for text in texts if SUBJECT.match(text)][:3]:
            animal = rng.choice([a for a in ANIMALS if without_article(a) in unnamed])
            yield "reels: another subject", Case(video, text, True)
            yield "reels: another subject", Case(video, SUBJECT.sub(animal, text), False)
        for text in texts[::2]:
            if words := [w for w in map(without_article, _things([text])) if w in text.split()]:
                swapped = re.sub(rf"\b{rng.choice(words)}\b", rng.choice(unnamed), text)
                yield "reels: another object", Case(video, text, True)
                yield "reels: another object", Case(video, swapped, False)


def _things(texts):
    parts = (split_parts(text, DEFAULT.vocabulary) for text in texts)
    return [choices[0].name for sentence in parts for choices in sentence.things]


def _scripts():
    """All that Charades says of each video."""
    return {
        row["id"]: " ".join(row[c] for c in ("objects", "descriptions", "script", "scene")).lower()
        for row in _charades()
    }


def _charades():
    splits = (_rows(DATA / f"charades/Charades_v1_{split}.csv") for split in ("train", "test"))
    return [row for rows in splits for row in rows]


def _clips(split):
    clips = defaultdict(list)
    for row in _rows(DATA / f"reels/{split}.csv"):
        clips[DATA / "reels" / row["video"]].append(row)
    return dict(clips)


def _with_next(split):
    clips = _clips(split)
    each = list(clips.values())
    return zip(clips, each, each[1:] + each[:1], strict=True)


def _reel(name):
    return DATA / "reels" / name[:-2] / f"{name}.mp4"


def _take(name):
    return DATA / "takes/videos" / f"{name}.mp4"


def _list(cell):
    return cell.split(";") if cell else []


def _rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
