"""Tasks that run in another process, and the messages that they send back."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vidwhen.core.errors import VidwhenError, VidwhenWarning


@dataclass(frozen=True)
class Produced:
    """One of the task's results."""

    value: Any


@dataclass(frozen=True)
class Advanced:
    """More of the work is done."""

    amount: float


@dataclass(frozen=True)
class Warned:
    """The task gave a warning."""

    text: str


@dataclass(frozen=True)
class Failed:
    """The task raised."""

    error: Exception


Message = Produced | Advanced | Warned | Failed
Send = Callable[[Message], None]


class UnexpectedError(Exception):
    """Stands for an error that might not survive pickling."""


@dataclass(frozen=True)
class Channel:
    """How a task hands back its results and its progress, as they come."""

    send: Send

    def produce(self, value: object) -> None:
        self.send(Produced(value))

    def advance(self, amount: float) -> None:
        self.send(Advanced(float(amount)))


Task = Callable[..., None]
"""A module's function, whose first argument is a `Channel`."""


def perform(task: Task, arguments: tuple[Any, ...], send: Send) -> None:
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            task(Channel(send), *arguments)
        except VidwhenError as error:
            send(Failed(error))
        except Exception as error:  # a fault on one strange file must not stop the rest
            send(Failed(UnexpectedError(f"{type(error).__name__}: {error}")))
    for warning in caught or []:
        if warning.category is VidwhenWarning:
            send(Warned(str(warning.message)))
