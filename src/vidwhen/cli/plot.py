"""`find --plot`: a strip of frames, and for each sentence its curve and its moments."""

import itertools
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from vidwhen import Recording, Video, still
from vidwhen.api.video import Curve
from vidwhen.cli.queries import Answers
from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import printable, quote
from vidwhen.core.spans import Answer, Moment
from vidwhen.core.timeparse import format_time
from vidwhen.core.verdict import format_score, heading_of
from vidwhen.evaluation.figures import saved_figure

MAX_SENTENCES = 12

_FORMATS = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
_WIDTH, _STRIP_HEIGHT, _CURVE_HEIGHT, _TITLE_HEIGHT = 12.0, 0.95, 2.0, 0.4  # inches
_LEFT, _RIGHT = 0.07, 0.98
_MATCH, _GUESS, _CURVE = "#1b9e77", "#9aa0a6", "#1f3a5f"
_LABELLED_MOMENTS = 10
_TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


def check_request(path: Path, sentences: int) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise VidwhenError(f"{path}: a plot's name must end in one of {', '.join(_FORMATS)}.")
    if not sentences:
        raise VidwhenError(f"{path}: a plot is of sentences, not of an example. Leave --plot out.")
    if sentences > MAX_SENTENCES:
        raise VidwhenError(f"{path}: a plot holds at most {MAX_SENTENCES} sentences. Ask fewer.")


def draw(path: Path, video: Video, answers: Answers) -> None:
    if not video.recording.info.has_picture:
        raise VidwhenError(
            f"{path}: a recording of sound alone has nothing to plot. Leave --plot out."
        )
    curves = [video.curve(sentence) for sentence, _ in answers]
    best = next(iter(answers[0][1]), None) if len(answers) == 1 else None
    heights = [_TITLE_HEIGHT + _STRIP_HEIGHT, *[_CURVE_HEIGHT] * len(answers)]
    with saved_figure(path, _WIDTH, sum(heights), layout=None) as figure:
        grid = figure.add_gridspec(len(heights), height_ratios=heights)
        strip, *panels = (figure.add_subfigure(grid[row]) for row in range(len(heights)))
        _draw_strip(strip, video.recording, curves[0][0], best)
        for panel, curve, answer in zip(panels, curves, answers, strict=True):
            _draw_answer(panel.add_axes((_LEFT, 0.15, _RIGHT - _LEFT, 0.68)), curve, *answer)


def _draw_strip(
    panel: SubFigure, recording: Recording, edges: list[float], best: Moment | None
) -> None:
    """Each frame sits above its time. The one above the best moment is taken from within it."""
    share = _STRIP_HEIGHT / (_TITLE_HEIGHT + _STRIP_HEIGHT)
    axes = panel.add_axes((_LEFT, 0, _RIGHT - _LEFT, share))
    info, start, end = recording.info, edges[0], edges[-1]
    slots = (_RIGHT - _LEFT) * _WIDTH / _STRIP_HEIGHT * info.height / info.width
    count = int(np.clip(np.ceil(slots), 1, 24))
    height = min(slots / count, 1)
    bounds = np.linspace(start, end, count + 1)
    for left, right in itertools.pairwise(bounds.tolist()):
        time, width = (left + right) / 2, (right - left) * min(count / slots, 1) * 0.98
        extent = (time - width / 2, time + width / 2, 0, height)
        box = None
        if best and left <= (best.start + best.end) / 2 < right:
            time, box = (best.start + best.end) / 2, best.box
        frame = still(recording, min(time, info.duration), 160, box=box)
        axes.imshow(frame, extent=extent, aspect="auto")
    axes.set(xlim=(start, end), ylim=(0, 1))
    axes.set_title(printable(Path(recording.path).name), loc="left", fontweight="bold")
    axes.set_axis_off()


def _draw_answer(axes: Axes, curve: Curve, sentence: str, moments: Answer) -> None:
    edges, values = curve
    axes.stairs(values, edges, baseline=None, color=_CURVE, linewidth=1.5)
    for rank, moment in enumerate(moments, 1):
        colour, alpha = (_MATCH, 0.35) if moment.found else (_GUESS, 0.2)
        axes.axvspan(moment.start, moment.end, facecolor=colour, alpha=alpha, edgecolor="black")
        if rank <= _LABELLED_MOMENTS:
            place = ((moment.start + moment.end) / 2, 0.97)
            label = f"#{rank}\n{format_score(moment.score)}"
            axes.text(*place, label, transform=axes.get_xaxis_transform(), ha="center", va="top")
    low, high = axes.get_ylim()
    middle, half = (low + high) / 2, max((high - low) / 2, 0.01)
    axes.set(
        xlim=(edges[0], edges[-1]), ylim=(middle - half, middle + 1.7 * half), ylabel="similarity"
    )
    axes.set_title(f"{heading_of(moments)}: {quote(sentence, 130)}", loc="left")
    seconds = edges[-1] - edges[0]
    step = next((s for s in _TICK_STEPS if seconds / s <= 12), 3600 * np.ceil(seconds / 36_000))
    axes.xaxis.set_major_locator(MultipleLocator(step))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda t, _: format_time(t).removesuffix(".0")))
