"""How far slow work has got, whether it is a job or is done within a request."""

import time
from dataclasses import dataclass

_LEAST_SHARE_TO_GUESS = 0.02


@dataclass(frozen=True)
class Headway:
    """The step in hand. Its share and the time left are null until they can be told."""

    step: str
    share: float | None
    seconds_left: float | None


class Meter:
    """Measures one step."""

    def __init__(self, step: str, total: float) -> None:
        self._step, self._total, self._done, self._began = step, total, 0.0, time.monotonic()

    def advance(self, amount: float) -> None:
        self._done += amount

    def read(self) -> Headway:
        share = min(self._done / self._total, 1) if self._total else 0
        left = None
        if share > _LEAST_SHARE_TO_GUESS:
            left = (time.monotonic() - self._began) * (1 / share - 1)
        return Headway(self._step, share or None, left)
