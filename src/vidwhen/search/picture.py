"""The stream of the picture: which windows are searched, and one ranking of their hits."""

import heapq
import itertools
from collections.abc import Iterable, Iterator
from functools import partial

from vidwhen.core.nms import distinct
from vidwhen.search.footage import THINGS, Footage, Probe, Window
from vidwhen.search.hit import PICTURE, Hit, by_score
from vidwhen.search.plan import QueryPlan
from vidwhen.search.seams import Seams
from vidwhen.search.windows import WindowScorer, is_same_moment

# A page of ten asks for one hit more, to say whether there are others. One round serves it.
_ROUND_WINDOWS, _ROUND_HITS = 14, 11
_SPANS_A_WINDOW = 3  # in a round, and more for as long as they are near a match
_PATIENCE = 8  # windows in a row with nothing near a match, after which guesses are given
_MOST_BARREN_ROUNDS = 20
_BLOCKS_FOR_GUESSES = 12


def hits(footage: Footage, plan: QueryPlan, wanted: int) -> Iterator[Hit]:
    if plan.query.like_sound:
        return iter(())
    scorer = WindowScorer(footage, plan)
    seams = Seams(footage, scorer, plan.query.min_score)
    probes: dict[str, Probe] = {PICTURE: plan.query_vector}
    if plan.things:
        probes[THINGS] = partial(plan.things.query_vector, footage)
    chunks = None if plan.query.all else footage.likeliest(probes)
    if chunks is None:
        windows = [window for each in footage.recordings() for window in scorer.windows(each)]
        if len(windows) == 1 and not plan.query.all:
            scorer.top = max(wanted, scorer.top)
        ranked = _of_all(windows, scorer, seams, footage, plan)
    else:
        likeliest, scorer.top = _windows_of(chunks, scorer), _SPANS_A_WINDOW
        first = list(itertools.islice(likeliest, _ROUND_WINDOWS + 1))
        ranked = (
            _of_all(first, scorer, seams, footage, plan)
            if len(first) <= _ROUND_WINDOWS
            else _in_rounds(itertools.chain(first, likeliest), scorer, seams, plan.query.floor)
        )

    def is_seen_twice(hit: Hit, kept: Hit) -> bool:
        is_guess = hit.score < plan.query.min_score
        return is_guess and len(scorer.windows(hit.recording)) > 1 and is_same_moment(hit, kept)

    return distinct(ranked, is_seen_twice, lambda hit: hit.recording.digest)


def _of_all(
    windows: list[Window], scorer: WindowScorer, seams: Seams, footage: Footage, plan: QueryPlan
) -> Iterator[Hit]:
    line, matches = plan.query.min_score, list[Hit]()
    with footage.progress("Searching", sum(b - a for _, _, (a, b) in windows)) as advance:
        for window in windows:
            for hit in scorer.final(window):
                matches += seams.whole(window, hit) if hit.score >= line else ()
            advance(window.span[1] - window.span[0])
    yield from sorted(matches, key=by_score)
    every = scorer.final if plan.query.all else scorer.every
    guesses = ((hit for hit in every(window) if hit.score < line) for window in windows)
    yield from heapq.merge(*guesses, key=by_score)


def _windows_of(chunks: Iterable[Hit], scorer: WindowScorer) -> Iterator[Window]:
    given = set[Window]()
    for chunk in chunks:
        for window in scorer.windows(chunk.recording):
            start, end = max(window.core[0], window.span[0]), min(window.core[1], window.span[1])
            if start < chunk.end and chunk.start < end and window not in given:
                given.add(window)
                yield window


def _in_rounds(
    windows: Iterator[Window], scorer: WindowScorer, seams: Seams, floor: float
) -> Iterator[Hit]:
    """Each round searches more windows, and gives out the best hits in hand.

    So the order does not depend on how many are asked for, and pages neither repeat nor skip. A
    window is looked at closely when its turn comes, unless it has only guesses and would cost much.
    """
    held: list[tuple[Hit | None, Window]] = []  # None stands for a window that awaits its look
    barren, blocks = 0, _BLOCKS_FOR_GUESSES

    def score(entry: tuple[Hit | None, Window]) -> float:
        best = [entry[0]] if entry[0] else scorer.rough(entry[1]).hits
        return best[0].score if best else 0

    while barren <= _MOST_BARREN_ROUNDS:  # the phrase to exclude may rule out all that fits
        count = last_near = 0
        for count, window in enumerate(windows, 1):
            rough = scorer.rough(window)
            held += [(None, window)] if rough.blocks_wanted else [(h, window) for h in rough.hits]
            last_near = count if score((None, window)) >= floor else last_near
            if count >= _ROUND_WINDOWS and (
                count - last_near >= _PATIENCE
                or sum(score(entry) >= floor for entry in held) >= _ROUND_HITS
            ):
                break
        if not (count or held):
            return
        barren, given = 0 if held else barren + 1, 0
        while held and given < _ROUND_HITS:
            held.remove(best := max(held, key=score))
            hit, window = best
            if hit:
                given += 1
                yield from seams.whole(window, hit)
                continue
            rough = scorer.rough(window)
            cost = rough.blocks_wanted * (score(best) < floor)
            settled = scorer.final(window) if cost <= blocks else rough.hits
            blocks -= cost * (cost <= blocks)
            held += [(hit, window) for hit in settled]
