"""How long jobs report progress without knowing who, if anyone, is watching."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], object]
Progress = Callable[[str, float], AbstractContextManager[Advance]]
"""Called with a label and an amount of work; yields a function that takes each amount done.

That function may raise, which stops the job.
"""


@contextmanager
def silent(label: str, total: float) -> Iterator[Advance]:
    yield lambda amount: None
