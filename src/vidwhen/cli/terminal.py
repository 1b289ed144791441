"""Output for people and for scripts: messages, progress, tables and JSON."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from vidwhen.core.progress import Advance
from vidwhen.core.sentence import printable, quote
from vidwhen.core.spans import Answer, Moment
from vidwhen.core.timeparse import format_time
from vidwhen.core.verdict import describe_parts, format_score, heading_of, tally, verdict_of

_QUIET_SECONDS = 1.0
_LOG_EVERY_SECONDS = 10.0
_TIMES = "{elapsed} gone, {remaining} left"


def tell(message: str) -> None:
    from tqdm import tqdm  # a quick command with nothing to tell should not wait for it

    tqdm.write(f"vidwhen: {printable(message)}", file=sys.stderr)


@contextmanager
def show_progress(label: str, total: float) -> Iterator[Advance]:
    """A bar on a terminal, and now and then a line in a log. Quick jobs show nothing."""
    label = printable(label)
    if not sys.stderr.isatty():
        yield _ProgressLog(label, total).advance
        return
    from tqdm import tqdm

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
            from tqdm import tqdm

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
    asked, heading = quote(query, 200), heading_of(moments)
    if not moments.calibrated:
        print(f"{heading}: {asked}. This encoder has no verdict, unless --min-score draws a line.")
    elif moments.found:
        print(f"{heading}: {asked}")
    elif first > 1:
        print(
            f"No more matches: {asked}. The best guesses:" if moments else f"No more for {asked}."
        )
    elif moments.near_misses:
        can_verify = not (verify or by_example) and all(m.matched == "picture" for m in moments[:1])
        print(f"{heading}: {asked}.{' Add --verify for a second opinion.' * can_verify}")
    else:
        print(f"{heading}: {asked}.{' The best guesses:' * bool(moments)}")
    dated = any(moment.recorded_at for moment in moments)
    rows = [
        ["#", *["recorded"] * dated, "start", "end", "length", "score", "", "video" * with_video]
    ]
    for rank, moment in enumerate(moments, first):
        rows.append(
            [
                str(rank),
                *[(moment.recorded_at or "")[:19].replace("T", " ")] * dated,
                format_time(moment.start),
                format_time(moment.end),
                f"{moment.end - moment.start:.1f} s",
                format_score(moment.score),
                verdict_of(moment.score, moment.min_score) * moments.calibrated,
                "  ".join([moment.video] * with_video + _notes(moment, verify)),
            ]
        )
    if moments:
        print_table(rows, left=(5 + dated, 6 + dated))
    if moments.calibrated and (count := tally(moments)):
        print(count + " There are more: add --all to list every one." * moments.more)


def _notes(moment: Moment, verify: bool) -> list[str]:
    notes = ["(missing)"] * moment.missing + ["(continued)"] * moment.continues
    notes += ["verified" if moment.verified else "(unchecked)"] * verify
    notes += ["heard"] * (moment.matched == "sound")
    if moment.quote:
        said = f"{moment.speaker} said" if moment.speaker else "said"
        source = "on screen" if moment.matched == "screen-text" else said
        notes.append(f"{source}: {quote(moment.quote, 120)}")
    return notes + list(filter(None, [describe_parts(moment)]))


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))
