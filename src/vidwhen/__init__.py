"""Give vidwhen a video and a sentence, and it says when that happens.

The names in `__all__` are the public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from vidwhen.core.errors import VidwhenError, VidwhenWarning

if TYPE_CHECKING:
    from vidwhen.api.counting import Counts, count
    from vidwhen.api.events import Events, events
    from vidwhen.api.exporting import export
    from vidwhen.api.library import Library
    from vidwhen.api.training import train
    from vidwhen.api.transcript import transcript
    from vidwhen.api.video import Video, find, still
    from vidwhen.core.spans import Answer, Label, Moment
    from vidwhen.core.video import Recording
    from vidwhen.counting.results import Count, Crossing
    from vidwhen.speech.cues import Cue
    from vidwhen.visits.results import Event
else:
    # Each is imported on first use, so that the command is ready for Ctrl-C at once.
    _MODULES = {
        "api.counting": ("Counts", "count"),
        "api.events": ("Events", "events"),
        "api.exporting": ("export",),
        "api.library": ("Library",),
        "api.training": ("train",),
        "api.transcript": ("transcript",),
        "api.video": ("Video", "find", "still"),
        "core.spans": ("Answer", "Label", "Moment"),
        "core.video": ("Recording",),
        "counting.results": ("Count", "Crossing"),
        "speech.cues": ("Cue",),
        "visits.results": ("Event",),
    }

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"vidwhen.{module}"), name))
        raise AttributeError(f"module 'vidwhen' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Answer",
    "Count",
    "Counts",
    "Crossing",
    "Cue",
    "Event",
    "Events",
    "Label",
    "Library",
    "Moment",
    "Recording",
    "Video",
    "VidwhenError",
    "VidwhenWarning",
    "count",
    "events",
    "export",
    "find",
    "still",
    "train",
    "transcript",
]
__version__ = "0.3.0"
