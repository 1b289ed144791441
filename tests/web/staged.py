"""The `vidwhen` command, with a camera whose tracks are made up, so that it needs no detector.

The camera's files are put in `staged/yard`, beside the library.
"""

import sys
from pathlib import Path

import pytest

from tests.counting.staging import passing, set_stage
from vidwhen.cli.main import main

if __name__ == "__main__":
    root = Path(sys.argv[sys.argv.index("--library") + 1]).parent
    stage = set_stage(root, pytest.MonkeyPatch())
    stage.folder = root / "staged/yard"
    stage.video(
        "20260301_221500.mp4",
        40,
        passing("car", 2, 6, y=0.2, name="car"),
        passing("car", 14, 18, name="car"),
        passing("car", 26, 30, leftwards=True, name="car"),
    )
    stage.video("20260301_224000.mp4", 10, passing("person", 2, 6, name="person"))
    stage.video("20260301_230000.mp4", 5)
    sys.exit(main(sys.argv[1:]))
