"""Test the built wheel, with no extras, in an environment outside the checkout."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import environment
from environment import ROOT, run

TESTS = (
    # The real search comes first: it prepares the encoder that the other suite also uses.
    "tests/test_installed.py",
    *("tests/media", "tests/exports", "tests/runtime", "tests/library"),
    "tests/encoders/test_tokenizer.py",
)
NEEDS_EXTRAS = ("tests/library/test_cluster.py",)


def installed_pythons():
    """{minor version: path}, of the supported ones on the PATH and in pyenv."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    found = {}
    for minor in environment.PYTHONS:
        name = f"python3.{minor}"
        for path in filter(None, (shutil.which(name), *pyenv.glob(f"versions/*/bin/{name}"))):
            if not subprocess.run([path, "-c", "import ensurepip"], capture_output=True).returncode:
                found[minor] = path
                break
    return found


def install(base, folder, oldest):
    run(base, "-m", "venv", folder / "venv")
    python = environment.python_in(folder / "venv")
    pip = (python, "-m", "pip", "--quiet")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    if oldest:
        run(*pip, "install", "uv")
        lowest = ("--resolution", "lowest-direct", "--only-binary", ":all:")
        run(python, "-m", "uv", "pip", "install", "--quiet", *lowest, "-r", "pyproject.toml")
    # That extra holds only the tests' own tools.
    run(*pip, "install", "--no-compile", "--only-binary", ":all:", f"{wheel}[test]")
    return python


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--newest", action="store_true", help="on this machine's newest Python")
    choice.add_argument("--oldest", action="store_true", help="with every lower bound")
    options, for_pytest = parser.parse_known_args()
    base = sys.executable
    if options.newest:
        others = {m: path for m, path in installed_pythons().items() if m != sys.version_info.minor}
        if not others:
            print("Skipped the wheel's tests: there is no second Python of a supported version.")
            return
        base = others[max(others)]
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        python = install(base, Path(folder), options.oldest)
        tests = [ROOT / path for path in TESTS] + [f"--ignore={ROOT / p}" for p in NEEDS_EXTRAS]
        run(python, "-m", "pytest", *tests, *for_pytest, cwd=folder)


if __name__ == "__main__":
    main()
