"""Give vidwhen a video and a sentence, and it says when that happens.

The names in `__all__` are the public interface. Every submodule is internal.
"""

from vidwhen.api.exporting import export
from vidwhen.api.library import Library
from vidwhen.api.training import train
from vidwhen.api.video import Video, find, still
from vidwhen.core.errors import VidwhenError, VidwhenWarning
from vidwhen.core.spans import Label, Moment
from vidwhen.core.video import Recording

__all__ = [
    "Label",
    "Library",
    "Moment",
    "Recording",
    "Video",
    "VidwhenError",
    "VidwhenWarning",
    "export",
    "find",
    "still",
    "train",
]
__version__ = "0.1.0"
