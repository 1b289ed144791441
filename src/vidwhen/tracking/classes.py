"""What the tracker makes of the detector's names."""

PERSON = "person"
ANIMALS = frozenset(
    ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe")
)
VEHICLES = frozenset(("car", "truck", "bus", "train", "boat", "airplane"))
CYCLES = frozenset(("bicycle", "motorcycle"))
_RIDDEN = VEHICLES | CYCLES | {"horse"}


def family_of(name: str) -> str:
    """The detector mixes up the names of one family from frame to frame."""
    for family, names in (("animal", ANIMALS), ("vehicle", VEHICLES), ("cycle", CYCLES)):
        if name in names:
            return family
    return name if name == PERSON else ""


def is_alive(name: str) -> bool:
    return name == PERSON or name in ANIMALS


def can_be_one(name: str, other: str) -> bool:
    """Whether two boxes of those names in one place may be one thing, as a rider's are not."""
    return not (PERSON in (name, other) and _RIDDEN.intersection((name, other)))
