"""Give vidwhen a video and a sentence, and it says when that happens.

The names in `__all__` are the public interface. Every submodule is internal.
"""

from vidwhen.api import find
from vidwhen.core.errors import VidwhenError, VidwhenWarning
from vidwhen.core.spans import Moment
from vidwhen.library.library import Library

__all__ = ["Library", "Moment", "VidwhenError", "VidwhenWarning", "find"]
__version__ = "0.1.0"
