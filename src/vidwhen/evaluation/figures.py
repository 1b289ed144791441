"""Drawing and saving figures in one style. Importing this loads Matplotlib."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from vidwhen.core.files import atomic_write

_DOTS_PER_INCH = 130
# Matplotlib's own font has no Chinese, Japanese, Korean or Indic letters; these systems' fonts do.
_FALLBACK_FONTS = {
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans Devanagari", "WenQuanYi Zen Hei"),
    *("Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
}


@contextmanager
def saved_figure(
    path: Path, width: float, height: float, layout: Literal["constrained"] | None = "constrained"
) -> Iterator[Figure]:
    """A figure, sized in inches, that is saved when the block ends."""
    fonts = ["DejaVu Sans", *sorted(_FALLBACK_FONTS & set(fontManager.get_font_names()))]
    # Users' text is never read as mathematics or TeX.
    style: Any = {"text.parse_math": False, "text.usetex": False, "font.family": fonts}
    style |= {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height), dpi=_DOTS_PER_INCH, layout=layout)
        yield figure
        with atomic_write(path, make_folder=True) as file:
            figure.savefig(file, format=path.suffix.lower()[1:])
