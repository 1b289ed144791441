"""The benchmarks are run seldom, so a rename in the product can break one unnoticed."""

import importlib
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("[a-z]*.py")))
def test_a_benchmark_loads_and_says_what_it_measures(name):
    try:
        module = importlib.import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name.startswith(("vidwhen", "benchmarks", "tests", "scripts")):
            raise
        pytest.skip(f"needs {error.name}")
    assert module.__doc__
