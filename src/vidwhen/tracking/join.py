"""Joining chunks' pieces into a recording's tracks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from vidwhen.core.boxes import as_boxes, box_iou
from vidwhen.core.track import Track, Tracks, merged_spans
from vidwhen.tracking.chunk import TrackedChunk
from vidwhen.tracking.classes import can_be_one, family_of
from vidwhen.tracking.individuals import individuals, likeness
from vidwhen.tracking.matching import best_pairs

_SEAM_SECONDS = 1.0  # a piece may fall this far short of the one that continues it
_LEAST_FIT = 0.2
_MOST_CROPS = 12
_MOST_RESTING = 200


def join_chunks(chunks: Iterable[TrackedChunk]) -> Tracks:
    """The chunks come in order, and some may be missing. There is at least one."""
    stays: list[list[Track]] = []
    going: list[list[Track]] = []
    resting: list[list[Track]] = []
    facts: list[TrackedChunk] = []
    for chunk in chunks:
        follows = bool(facts) and facts[-1].end == chunk.start
        if not follows or chunk.start in chunk.cuts:
            going, resting = [], []
        early = min([chunk.start + _SEAM_SECONDS, *chunk.cuts])
        starting = [piece for piece in chunk.tracks if piece.start < early]
        continued: dict[Track, list[Track]] = {}
        for waiting, pairs_of in ((going, seam_pairs), (resting, _waking_pairs)):
            free = [piece for piece in starting if piece not in continued]
            pairs = pairs_of([stay[-1] for stay in waiting], free)
            continued |= {free[column]: waiting[row] for row, column in pairs}
        taken = set(map(id, continued.values()))
        resting = [stay for stay in resting + going if id(stay) not in taken][-_MOST_RESTING:]
        if chunk.cuts or chunk.camera_moving:
            resting = []
        current: list[list[Track]] = []
        for piece in chunk.tracks:
            stay = continued.get(piece) or _moved_on_from(current, piece, chunk.cuts)
            if not stay:
                stays.append(stay)
            if not stay or piece in continued:
                current.append(stay)
            stay.append(piece)
        late = max([chunk.end - _SEAM_SECONDS, *chunk.cuts])
        going = [stay for stay in current if stay[-1].end > late]
        facts.append(replace(chunk, tracks=()))

    cuts = tuple(cut for chunk in facts for cut in chunk.cuts)
    tracks = [joined(stays.pop()) for _ in range(len(stays))][::-1]
    firsts = individuals(tracks, cuts)
    return Tracks(
        tuple(replace(t, id=row + 1, individual=firsts[row] + 1) for row, t in enumerate(tracks)),
        facts[0].start,
        facts[-1].end,
        cuts,
        merged_spans(span for chunk in facts for span in chunk.camera_moving),
        merged_spans(span for chunk in facts for span in chunk.crowded),
        merged_spans(span for chunk in facts for span in chunk.unreadable),
    )


def seam_pairs(ending: Sequence[Track], starting: Sequence[Track]) -> list[tuple[int, int]]:
    """Which of the pieces that end at a seam goes on as which that starts there, by their rows."""
    if not (ending and starting):
        return []
    last, first = as_boxes([t.boxes[-1] for t in ending]), as_boxes([t.boxes[0] for t in starting])
    fits = box_iou(last, first)
    for row, before in enumerate(ending):
        recent = before.boxes_at([before.end - 0.5, before.end])
        ahead = [after.start - before.end for after in starting]
        expected = recent[1] + np.outer(ahead, recent[1] - recent[0]) / 0.5
        fits[row] = np.maximum(fits[row], box_iou(as_boxes(expected), first).diagonal())
        for column in np.flatnonzero(fits[row]).tolist():
            after = starting[column]
            fits[row, column] -= 0.1 * (family_of(before.name) != family_of(after.name))
            fits[row, column] -= 0.3 * (before.moves != after.moves)
            fits[row, column] *= can_be_one(before.name, after.name)
    return best_pairs(fits, _LEAST_FIT)


def _waking_pairs(resting: Sequence[Track], starting: Sequence[Track]) -> list[tuple[int, int]]:
    """What keeps still for a whole chunk is part of its background, unless the detector sees it."""
    last, first = as_boxes([t.boxes[-1] for t in resting]), as_boxes([t.boxes[0] for t in starting])
    return [
        (row, column)
        for row, column in best_pairs(box_iou(last, first), 0.5)
        if _is_at_rest(resting[row], -1)
        and _is_at_rest(starting[column], 0)
        and likeness(resting[row], starting[column]) > 0.8
    ]


def _is_at_rest(track: Track, at: int) -> bool:
    return bool(box_iou(*track.boxes_at(track.times[at] + np.array([[-1], [1]])))[0, 0] > 0.6)


def _moved_on_from(stays: list[list[Track]], piece: Track, cuts: Sequence[float]) -> list[Track]:
    """The stay of a car that parks as this piece, or drives off as it. Or else a new one."""
    for stay in stays:
        last = stay[-1]
        if (
            last.moves != piece.moves
            and abs(piece.start - last.end) < 3 * _SEAM_SECONDS
            and piece.end > last.end
            and not any(last.start < cut <= piece.start for cut in cuts)
            and family_of(last.name) == family_of(piece.name)
            and box_iou(last.boxes[-1:], piece.boxes[:1])[0, 0] > 0.4
        ):
            return stay
    return []


def joined(pieces: Sequence[Track]) -> Track:
    """Consecutive pieces as one track, with a bounded number of crops."""
    if len(pieces) == 1:
        return pieces[0]
    times = np.concatenate([piece.times for piece in pieces])
    rising = times > np.maximum.accumulate(np.append(-1, times[:-1]))
    seconds = np.array([piece.end - piece.start for piece in pieces])
    votes = Counter[str]()
    for piece, length in zip(pieces, seconds, strict=True):
        votes[piece.name] += length * piece.score
    name = votes.most_common(1)[0][0]
    named = [piece.score * (family_of(piece.name) == family_of(name)) for piece in pieces]
    # A piece's background goes with its best crop, so the best piece's comes first.
    best = max(pieces, key=lambda piece: (piece.moves, piece.end - piece.start))
    ordered = [best, *(piece for piece in pieces if piece is not best)]
    count = sum(len(piece.crop_times) for piece in pieces)
    kept = np.linspace(0, count - 1, min(count, _MOST_CROPS)).astype(int)
    colours = seconds @ np.array([piece.colours for piece in pieces], np.float32)
    return replace(
        best,
        times=times[rising],
        boxes=np.concatenate([piece.boxes for piece in pieces])[rising],
        name=name,
        score=round(float(np.average(named, weights=seconds)), 3),
        crop_times=np.concatenate([piece.crop_times for piece in ordered])[kept],
        crop_boxes=np.concatenate([piece.crop_boxes for piece in ordered])[kept],
        embeddings=np.concatenate([piece.embeddings for piece in ordered])[kept],
        colours=(colours / max(np.linalg.norm(colours), 1e-6)).astype(np.float16),
    )
