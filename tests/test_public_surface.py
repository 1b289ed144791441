"""A program that was written against a release keeps working, unless the changelog says not."""

import re
from pathlib import Path

from tests.surface import surface

FIXTURES, CHANGELOG = Path(__file__).parent / "fixtures", Path(__file__).parents[1] / "CHANGELOG.md"


def listed_as_removed():
    """The names in the first column of the changelog's tables of what was removed."""
    tables = re.findall(r"(?ms)^### Removed\n(.*?)(?=^#|\Z)", CHANGELOG.read_text("utf-8"))
    cells = re.findall(r"(?m)^\|([^|]*)\|", "".join(tables))
    return re.findall(r"`([^`]+)`", "".join(cells))


def test_the_public_surface_loses_only_what_the_changelog_lists(tiny, tmp_path):
    records = FIXTURES.glob("release-*/surface.txt")
    released = {fact for path in records for fact in path.read_text("utf-8").splitlines()}
    assert {"find --top VALUE", "find.moments.score", "GET /api/search ?text"} < released
    lost = released - set(surface(tmp_path))
    for name in listed_as_removed():
        # With its parameters, members and values, but not a longer name that begins alike.
        lost = {fact for fact in lost if not re.match(rf"{re.escape(name)}(?![\w-])", fact)}
    assert sorted(lost) == []
