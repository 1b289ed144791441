"""Check that the base install resolves to wheels alone on every supported system and Python."""

import itertools
import os
import subprocess
import sys
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import environment

SYSTEMS = (
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
)


def resolves(python, system, minor):
    # uv, because pip reads dependencies' markers for the machine that it is running on.
    command = [python, "-m", "uv", "pip", "compile", "pyproject.toml", "--only-binary", ":all:"]
    command += ["--python-platform", system, "--python-version", f"3.{minor}"]
    command += ["--python", python, "--no-python-downloads"]  # resolving needs no such Python
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    done = subprocess.run(
        command, cwd=environment.ROOT, env=variables, capture_output=True, text=True
    )
    print(f"{system}, Python 3.{minor}: {done.stderr if done.returncode else 'wheels alone'}")
    return not done.returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(SYSTEMS)) as pool:
        venv.create(folder, with_pip=True)
        python = environment.python_in(Path(folder))
        environment.run(python, "-m", "pip", "install", "--quiet", "uv")
        targets = itertools.product(SYSTEMS, environment.PYTHONS)
        outcomes = list(pool.map(lambda target: resolves(python, *target), targets))
    sys.exit(not all(outcomes))
