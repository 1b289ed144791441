"""Files that one release or another of PyAV could not read for the sake of their metadata."""

import io

import av
import pytest
from PIL import ExifTags, Image

from tests.videos import RED, add_tracks, card, write_cards


@pytest.mark.parametrize("suffix", [".avi", ".mkv", ".mp4"])
def test_a_latin_1_tag_is_no_obstacle(cli, tiny, tmp_path, suffix):
    plain = write_cards(tmp_path / f"plain{suffix}", 3, [(1, 2, RED)], codec="mpeg4")
    video = add_tracks(plain, tmp_path / f"a{suffix}", tags={"title": "Caf? M?ller"})
    content = video.read_bytes()
    assert b"Caf? M?ller" in content
    video.write_bytes(content.replace(b"Caf? M?ller", "Café Müller".encode("latin-1")))
    assert cli("info", video, "--json").json["duration"] == pytest.approx(3)
    for flags in (["--export", tmp_path / "a.fcpxml"], ["--clips", tmp_path / "clips", "--copy"]):
        assert cli("find", video, "a red card", "--json", *flags).json["moments"]


def test_motion_jpeg_with_exif_in_its_frames(cli, tiny, tmp_path):
    exif, picture = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Make] = "A camera"
    Image.fromarray(card(RED)).save(picture, "JPEG", exif=exif)
    with av.open(str(tmp_path / "a.avi"), "w") as file:
        stream = file.add_stream("mjpeg", 5, width=64, height=48, pix_fmt="yuvj420p")
        for number in range(10):
            packet = av.Packet(picture.getvalue())
            packet.stream, packet.pts, packet.dts = stream, number, number
            file.mux(packet)
    assert cli("find", tmp_path / "a.avi", "a red card", "--json").json["moments"]
