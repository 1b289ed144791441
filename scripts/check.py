"""Set up, lint, type-check and test: python3 scripts/check.py [pytest's arguments]"""

import os
import sys

import environment

if __name__ == "__main__":
    python = environment.set_up("dev")
    environment.run(python, "-m", "ruff", "check", ".")
    environment.run(python, "-m", "ruff", "format", "--check", ".")
    environment.run(python, "-m", "mypy")
    environment.run(python.with_name("lint-imports"), "--no-cache")
    os.environ["OMP_NUM_THREADS"] = "1"  # two test processes, and tiny networks
    environment.run(python, "-m", "pytest", "-n", "2", "--dist", "loadfile", *sys.argv[1:])
