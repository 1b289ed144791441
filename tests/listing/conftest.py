import time

import numpy as np
import pytest

from tests.videos import BLUE, GREY, RED, card
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer

SCORES = {GREY: 0.1, BLUE: 0.4, RED: 0.9}


@pytest.fixture
def by_colour(tiny, monkeypatch):
    """A localizer whose spans are the runs of one colour, scored by `SCORES`."""

    def prepare(self, video, *_):
        side = self.encoder.info.side
        known = np.array([self.encoder.embed_frame(card(own, (side, side))) for own in SCORES])
        scores = np.array([*SCORES.values()])[(video.vectors @ known.T).argmax(axis=1)]
        firsts = np.flatnonzero(np.diff(scores, prepend=-1))
        edges = video.edges[[*firsts, -1]].tolist()
        runs = map(ScoredSpan, edges, edges[1:], scores[firsts].tolist())
        ranked = sorted(runs, key=lambda span: -span.score)
        return lambda sentence, top: ranked[:top]

    monkeypatch.setattr(ZeroShotLocalizer, "prepare", prepare)
    monkeypatch.setattr("vidwhen.search.plan.QueryPlan.is_calibrated", True)


@pytest.fixture
def in_berlin():
    """Its clocks go from 2:00 to 3:00 on 29 March 2026."""
    if not hasattr(time, "tzset"):
        pytest.skip("needs a system on which a process can choose its time zone")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()
