"""Fit the zero-shot localizer's weights, and write them as a data file of the package.

python -m benchmarks.fit NAME [STAGE...]

It starts from the default weights, and refits those of each stage, or of all. A released file never
changes, so NAME must be a new one, such as scorer-4. `DEFAULT_NAME` in params.py then selects it.
"""

import argparse
import json

from benchmarks.fitting import relevance, spans, takes, things
from vidwhen.core.files import atomic_write
from vidwhen.localize.zero_shot.params import DEFAULT, WEIGHTS

STAGES = {"boundaries": spans.fit_boundaries, "spans": spans.fit, "relevance": relevance.fit}
STAGES |= {"takes": takes.fit, "things": things.fit}
RELEASED = ("scorer-1", "scorer-2", "scorer-3")

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    options, params = parser.parse_args(), DEFAULT
    if options.name in RELEASED:
        parser.error(f"{options.name} is released, and never changes")
    if unknown := set(options.stages) - set(STAGES):
        parser.error(f"there is no stage {', '.join(unknown)}")
    for stage, fit in STAGES.items():
        if stage in options.stages or not options.stages:
            params = fit(params)
    with atomic_write(WEIGHTS / f"{options.name}.json") as file:
        file.write(json.dumps(params.to_json(), indent=1).encode() + b"\n")
