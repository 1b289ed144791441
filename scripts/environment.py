"""A virtual environment in the checkout, with the project installed in it."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PYTHONS = range(11, 15)
"""The supported minor versions of Python 3."""


def python_in(folder):
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(extra=None, pip_flags=()):
    """Return the environment's Python. Installs again only when pyproject.toml has changed."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("vidwhen needs Python 3.11 or newer.")
    python = python_in(FOLDER)
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    marker = FOLDER / f"installed-{extra or 'base'}"
    if not (python.exists() and marker.exists() and marker.read_text() == wanted):
        print(f"Installing into {FOLDER}", file=sys.stderr)
        venv.create(FOLDER, with_pip=True, symlinks=os.name != "nt")
        project = f".[{extra}]" if extra else "."
        run(python, "-m", "pip", "install", "--quiet", *pip_flags, "--editable", project)
        marker.write_text(wanted)
    return python


def run(*command, cwd=ROOT):
    """Run it, and stop with the command's exit status if it fails."""
    with subprocess.Popen(command, cwd=cwd) as process:
        try:
            status = process.wait()
        except KeyboardInterrupt:  # Ctrl-C reaches the command too, which says what it has to
            status = process.wait() or 130
    if status:
        sys.exit(status)
