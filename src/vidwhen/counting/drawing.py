"""The colours and the lettering that a count's pictures share."""

from functools import cache
from pathlib import Path

from PIL import ImageFont

TEXT_COLOURS = ("#00b0f0", "#ff7f0e", "#2cc84d", "#e858c8", "#9a7bff", "#17d0c0", "#ff5252")
LINE_COLOUR, ZONE_COLOUR = "#ffe100", "#ffffff"


def colour_of(place: int) -> str:
    return TEXT_COLOURS[place % len(TEXT_COLOURS)]


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own has hardly a letter outside ASCII."""
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)
