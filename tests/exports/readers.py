"""Exporting, and reading the result back. OpenTimelineIO is a reader that is not ours."""

import av
import numpy as np
import pytest

from vidwhen import Moment
from vidwhen.exports.edit import ExportItem
from vidwhen.exports.write import Exporter, ExportOptions

_ADAPTERS = {
    ".edl": "otio_cmx3600_adapter",
    ".fcpxml": "otio_fcpx_xml_adapter",
    ".xml": "otio_fcp_adapter",
}


def otio(ending=".otio"):
    """The library, or a skipped test."""
    for module in ("opentimelineio", _ADAPTERS.get(ending, "opentimelineio")):
        pytest.importorskip(module, reason=f"{module} is not installed: it lacks some wheels")
    import opentimelineio

    return opentimelineio


def read_timeline(path, **settings):
    return otio(path.suffix).adapters.read_from_file(str(path), **settings)


def exporter(*spans, text="a", **settings):
    picks = [ExportItem(Moment(str(video), start, end, 0.9), text) for video, start, end in spans]
    return Exporter(picks, ExportOptions(**settings))


def heard(path, track=0):
    """When a track is first and last loud, on the file's own clock."""
    times, floats = [], av.AudioResampler("flt")
    with av.open(str(path)) as file:
        for frame in file.decode(audio=track):
            for block in floats.resample(frame):
                peaks = np.abs(block.to_ndarray().reshape(block.samples, -1)).max(axis=1)
                times += list(frame.time + np.flatnonzero(peaks > 0.15) / block.sample_rate)
    return times[0], times[-1]
