"""What editors need differently of one format, and the frame rates that they allow."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, get_args

Editor = Literal["final-cut", "resolve", "kdenlive"]
EDITORS: tuple[Editor, ...] = get_args(Editor)

COMMON_RATES = (
    *map(Fraction, (30, 25, 24, 60, 50)),
    *(Fraction(1000 * base, 1001) for base in (30, 24, 60)),
)
"""Every editor makes a timeline at these."""


def allowed_rate(rate: Fraction, allowed: Sequence[Fraction] = COMMON_RATES) -> Fraction:
    """The nearest, from among its whole multiples and parts if there are any."""
    in_step = [other for other in allowed if 1 in (other / rate).as_integer_ratio()]
    return min(in_step or allowed, key=lambda other: abs(math.log(other / rate)))
