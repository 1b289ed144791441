"""A program that was written against a release must keep working."""

from pathlib import Path

from tests.surface import surface

FIXTURES = Path(__file__).parent / "fixtures"


def test_the_public_surface_only_grows(tiny, tmp_path):
    records = FIXTURES.glob("release-*/surface.txt")
    released = {fact for path in records for fact in path.read_text("utf-8").splitlines()}
    assert {"find --top VALUE", "find.moments.score", "GET /api/search ?text"} < released
    assert sorted(released - set(surface(tmp_path))) == []
