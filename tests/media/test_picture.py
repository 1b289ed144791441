import av
import numpy as np
import pytest

from vidwhen.media.picture import Scaler

BT709, UNTAGGED, BT601 = 1, 2, 5
AS_BT709, AS_BT601 = (32, 192, 32), (45, 220, 38)


@pytest.mark.parametrize(
    ("size", "tag", "seen"),
    [
        ((1280, 720), UNTAGGED, AS_BT709),
        ((720, 1280), UNTAGGED, AS_BT709),
        ((1280, 720), BT601, AS_BT601),
        ((720, 576), UNTAGGED, AS_BT601),
        ((720, 576), BT709, AS_BT709),
    ],
)
def test_colours_are_those_that_a_player_shows(size, tag, seen):
    planes = np.float32([142, 74, 64])[:, None, None] * np.ones(size[::-1])
    frame = av.VideoFrame.from_ndarray(np.uint8(planes), "yuv444p")
    frame.colorspace = tag
    assert Scaler(8, 8)(frame)[4, 4].tolist() == pytest.approx(seen, abs=3)
    assert frame.colorspace == tag
