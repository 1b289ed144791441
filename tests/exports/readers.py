"""OpenTimelineIO, as a reader of timelines that is not ours."""

import pytest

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
