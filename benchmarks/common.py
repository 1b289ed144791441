"""Where the benchmark data is, and running whole processes under a stopwatch."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.files import cache_home
from vidwhen.encoders.load import load_encoder

SHARED = Path(os.environ.get("VIDWHEN_SHARED") or Path(__file__).resolve().parents[2] / "shared")
DATA = SHARED / "data"
VIDWHEN = (sys.executable, "-m", "vidwhen")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float
    output: str
    cpu_seconds: float


def run(*command, environment=None) -> Run:
    """Exit status 1, "not here", is no failure."""
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(list(map(str, command)), env=environment, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
        return Run(seconds, usage.ru_maxrss / unit, output.read(), usage.ru_utime + usage.ru_stime)


@contextmanager
def cold_cache():
    """An environment with the encoder prepared and no features cached."""
    load_encoder()
    with tempfile.TemporaryDirectory() as home:
        Path(home, "encoders").symlink_to(cache_home() / "encoders")
        yield os.environ | {"VIDWHEN_HOME": home}
