"""Set up, lint, type-check and test: python3 scripts/check.py [pytest's arguments]"""

import os
import sys

import environment

if __name__ == "__main__":
    # Compiling every installed module takes over a minute, so keep only those that get imported.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    python = environment.set_up("dev", pip_flags=["--no-compile"])
    if sys.argv[1:] == ["--set-up-only"]:
        sys.exit()
    environment.run(python, "-m", "ruff", "check", ".")
    environment.run(python, "-m", "ruff", "format", "--check", ".")
    environment.run(python, "-m", "mypy")
    environment.run(python.with_name("lint-imports"), "--no-cache")
    os.environ["OMP_NUM_THREADS"] = "1"  # two test processes, and tiny networks
    # Left to itself, xdist starts files with few tests last, and those are the slowest.
    spread = ("-n", "2", "--dist", "loadfile", "--no-loadscope-reorder")
    environment.run(python, "-m", "pytest", *spread, *sys.argv[1:])
