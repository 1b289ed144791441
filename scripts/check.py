"""Set up, lint, type-check and test: python3 scripts/check.py [pytest's arguments]"""

import sys

import environment

if __name__ == "__main__":
    python = environment.set_up("dev")
    environment.run(python, "-m", "ruff", "check", ".")
    environment.run(python, "-m", "ruff", "format", "--check", ".")
    environment.run(python, "-m", "mypy")
    environment.run(python.with_name("lint-imports"), "--no-cache")
    environment.run(python, "-m", "pytest", *sys.argv[1:])
