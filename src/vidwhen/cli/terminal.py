"""Output for people and for scripts: messages, progress, tables and JSON."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tqdm import tqdm

from vidwhen.core.progress import Advance
from vidwhen.core.sentence import printable, quote
from vidwhen.core.spans import Answer
from vidwhen.core.timeparse import format_time
from vidwhen.core.verdict import HEADINGS, describe_parts, format_score, verdict_of

_QUIET_SECONDS = 1.0
_LOG_EVERY_SECONDS = 10.0
_TIMES = "{elapsed} gone, {remaining} left"


def tell(message: str) -> None:
    tqdm.write(f"vidwhen: {printable(message)}", file=sys.stderr)


@contextmanager
def show_progress(label: str, total: float) -> Iterator[Advance]:
    """A bar on a terminal, and now and then a line in a log. Quick jobs show nothing."""
    label = printable(label)
    if not sys.stderr.isatty():
        yield _ProgressLog(label, total).advance
        return
    form = "{desc} {percentage:3.0f}%|{bar}| " + _TIMES
    with tqdm(
        desc=label, total=total, bar_format=form, delay=_QUIET_SECONDS, leave=False, smoothing=0
    ) as bar:
        yield lambda amount: bar.update(min(amount, total - bar.n))


class _ProgressLog:
    def __init__(self, label: str, total: float) -> None:
        self._label, self._total, self._done = label, total, 0.0
        self._began = self._written = time.monotonic()

    def advance(self, amount: float) -> None:
        self._done = min(self._done + amount, self._total)
        now = time.monotonic()
        if now - self._written >= _LOG_EVERY_SECONDS:
            self._written = now
            form = "{percentage:.0f}%, " + _TIMES
            state = tqdm.format_meter(self._done, self._total, now - self._began, bar_format=form)
            tell(f"{self._label}: {state}")


def print_table(rows: Sequence[Sequence[str]], left: Sequence[int] = ()) -> None:
    """Columns are aligned right, except those numbered in `left`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if number in left else cell.rjust(width)
            for number, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        print(printable("  ".join(cells).rstrip()))


def print_moments(
    query: str,
    moments: Answer,
    first: int = 1,
    *,
    with_video: bool = False,
    verify: bool = False,
    by_example: bool = False,
) -> None:
    asked = quote(query, 200)
    if not moments:
        print(f"Not here: {asked}." if first == 1 else f"No more for {asked}.")
        return
    best = max(moments, key=lambda moment: moment.score)
    verdict, dated = verdict_of(best.score, best.min_score), any(m.recorded_at for m in moments)
    if verdict == "guess":
        print(f"{'Not here' if first == 1 else 'No more matches'}: {asked}. The best guesses:")
    elif verdict == "possibly" and best.matched == "picture" and not (verify or by_example):
        print(f"Possibly: {asked}. Add --verify for a second opinion.")
    else:
        print(f"{HEADINGS[verdict]}: {asked}")
    rows = [["#", "start", "end", "length", "score", "", "video" * with_video]]
    rows[0][1:1] = ["recorded"] * dated
    for rank, moment in enumerate(moments, first):
        notes = [moment.video] * with_video + ["(missing)"] * moment.missing
        notes += ["verified" if moment.verified else "(unchecked)"] * verify
        notes += [f"said: {quote(moment.quote, 120)}"] if moment.quote else []
        notes += filter(None, [describe_parts(moment)])
        rows.append(
            [
                str(rank),
                *[(moment.recorded_at or "")[:19].replace("T", " ")] * dated,
                format_time(moment.start),
                format_time(moment.end),
                f"{moment.end - moment.start:.1f} s",
                format_score(moment.score),
                verdict_of(moment.score, moment.min_score),
                "  ".join(notes),
            ]
        )
    print_table(rows, left=(5 + dated, 6 + dated))
    if moments.matches or moments.more:
        print(_tally(moments))


def _tally(answer: Answer) -> str:
    count, seconds = answer.matches, answer.total_seconds
    length = f"{seconds:.1f} s" if seconds < 60 else format_time(seconds)
    tally = f"{count:,} {'match' if count == 1 else 'matches'}, {length} in all."
    return f"{tally} There are more: add --all to list every one." if answer.more else tally


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))
