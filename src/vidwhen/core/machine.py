"""What this machine offers."""

import os

CORES_VARIABLE = "VIDWHEN_CORES"


def core_count() -> int:
    """The cores that this process may use, which can be fewer than the machine has."""
    if (given := os.environ.get(CORES_VARIABLE, "")).isdecimal() and int(given):
        return int(given)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
