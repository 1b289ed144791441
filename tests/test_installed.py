"""The installed command, as a user runs it."""

import json
import shutil
import subprocess
import sys
import sysconfig

import pytest

from scripts import samples


def test_the_command_prints_the_right_seconds(tmp_path):
    command = shutil.which("vidwhen", path=sysconfig.get_path("scripts"))
    video = samples.fetch("bikes.mp4", sys.executable)
    arguments = ["find", video, "a bicycle parked against a wall", "--json"]
    done = subprocess.run([command, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    best = json.loads(done.stdout)["moments"][0]
    assert (best["start"], best["end"]) == pytest.approx((7.5, 10), abs=0.3)
