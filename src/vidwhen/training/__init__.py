"""Training localizers. This package needs the `train` extra.

The names in `__all__` are what a backbone or a method in another package may rely on.
"""

from vidwhen.training.contract import (
    Backbone,
    Batch,
    Method,
    Need,
    Query,
    Raw,
    Seq,
    Settings,
    Setup,
    Shape,
    Target,
    Trace,
)
from vidwhen.training.spans import SpanBackbone

__all__ = [
    "Backbone",
    "Batch",
    "Method",
    "Need",
    "Query",
    "Raw",
    "Seq",
    "Settings",
    "Setup",
    "Shape",
    "SpanBackbone",
    "Target",
    "Trace",
]
