"""Training localizers. This package needs the `train` extra.

The names in `__all__` are what code in another package may rely on.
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
from vidwhen.training.methods.losses import debias_loss, negative_sample_loss, scene_alignment_loss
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
    "debias_loss",
    "negative_sample_loss",
    "scene_alignment_loss",
]
