"""Our DETR, held to the publisher's code."""

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image

from benchmarks.publishers_detr import PublishersDetr
from vidwhen.core.boxes import box_iou
from vidwhen.core.errors import VidwhenError
from vidwhen.encoders.detr import prepare
from vidwhen.encoders.detr.detector import DetrDetector
from vidwhen.encoders.detr.load import load_detector
from vidwhen.encoders.detr.source import DETECTOR
from vidwhen.runtime.download import find_source


def test_the_real_detector_agrees_with_its_publishers_code(tmp_path):
    photograph = Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))
    picture = np.array(photograph.resize((270, 310)))  # neither side is a multiple of the stride
    chances, places = PublishersDetr().outputs(picture, do_resize=False)

    checkpoint = prepare.open_checkpoint(find_source(None, DETECTOR).fetch())
    prepare.write_detector(checkpoint, tmp_path, ranges=None)
    exact = DetrDetector(tmp_path)
    assert np.allclose(exact.outputs(picture)[0], chances, atol=2e-3)
    assert np.allclose(exact.outputs(picture)[1], places, atol=2e-3)

    expected, found = (
        seen.chosen(seen.scores > 0.9)
        for seen in (exact.detect(picture), load_detector().detect(picture))
    )
    exact.close()
    assert sorted(found.names) == sorted(expected.names) == ["person", "tie"]
    assert box_iou(expected.boxes, found.boxes).max(axis=1).min() > 0.85


def test_another_kind_of_model_is_refused_by_name(tiny_checkpoint, monkeypatch):
    monkeypatch.setenv("VIDWHEN_DETECTOR", str(tiny_checkpoint))
    with pytest.raises(VidwhenError, match="as a detector: its model_type is not detr"):
        load_detector()
