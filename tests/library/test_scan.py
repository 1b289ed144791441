import os

import pytest

from vidwhen.library.indexing.scan import REASONS, scan

LENS = "VID_20240501_101500_{}_001.insv"


@pytest.fixture
def taken(tmp_path):
    def taken(*names, roots=(".",)):
        for path in (tmp_path / name for name in names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"x")
        found = scan([tmp_path / root for root in roots])
        assert found.passed_over.keys() <= REASONS.keys()
        paths = {os.path.relpath(path, tmp_path).replace(os.sep, "/") for path in found.entries}
        return paths, dict(found.passed_over)

    return taken


@pytest.mark.parametrize(
    ("kept", "twin", "reason"),
    [
        ("GX010001.MP4", "GL010001.LRV", "proxies"),
        ("GS010001.360", "GS010001.LRV", "proxies"),
        ("DJI_0001.MP4", "DJI_0001.LRF", "proxies"),
        ("M4ROOT/CLIP/C0001.MP4", "M4ROOT/SUB/C0001S03.MP4", "proxies"),
        ("CONTENTS/VIDEO/0001AB.MXF", "CONTENTS/PROXY/0001AB.MP4", "proxies"),
        ("take.mov", "Take_Proxy.mp4", "proxies"),
        ("take.mov", "Proxies/take_Proxy.mov", "proxies"),
        ("Original Media/a.mov", "Transcoded Media/Proxy Media/a.mov", "proxies"),
        (LENS.format("00"), "LRV_20240501_101500_11_001.insv", "proxies"),
        ("Proxy/A001.mp4", "A001.braw", "raw"),
        ("DSC_0001.MP4", "DSC_0001.NEV", "raw"),
    ],
)
def test_one_of_two_twins_is_taken_unless_it_is_alone_or_named(taken, kept, twin, reason):
    assert taken(twin) == ({twin}, {})
    assert taken(kept) == ({kept}, {reason: 1})
    assert taken(roots=[".", twin]) == ({kept, twin}, {})


@pytest.mark.parametrize(
    "names",
    [
        ["a.mp4", "a.mov", "a.wav"],
        ["a.wav", "a_proxy.mp4"],
        [LENS.format("00"), LENS.format("10")],
        ["card1/C0001.MP4", "card2/SUB/C0001S03.MP4", "card2/C0001.wav"],
        ["a.mp4", "sub/a.mp4"],
        ["show1.mp4", "show1s02.mp4"],
        ["Proxies/a.mp4", "Proxies/a.mov"],
        ["Recycled/a.mp4", "snapshots/a.mp4", "Renders/a.mp4"],
    ],
)
def test_what_may_be_another_take_is_kept(taken, names):
    assert taken(*names) == (set(names), {})


def test_index_says_what_it_passed_over(taken, tmp_path, cli):
    taken("card/#recycle/a.mp4", "card/a.txt", "card/b.txt")
    outcome = cli("index", tmp_path / "card", "--library", tmp_path / "library")
    assert (
        "Passed over 3 (recycle bins and snapshots: 1; not named like recordings: 2)" in outcome.out
    )


def test_a_proxy_with_subtitles_of_its_own_is_kept(taken):
    assert taken("a.mov", "a_proxy.mp4", "a_proxy.srt")[0] == {"a.mov", "a_proxy.mp4"}


def test_bins_snapshots_and_caches_are_counted_and_can_be_named(taken):
    bins = ["#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "$Recycle.Bin"]
    caches = ["@eaDir", "Adobe Premiere Pro Video Previews", "x/Render Files", "CacheClip"]
    names = [f"{folder}/a.mp4" for folder in (*bins, *caches, ".Trashes")]
    counts = {"deleted": 5, "caches": 4, "hidden": 1, "other": 1}
    assert taken("a.mp4", "a.srt", "notes.txt", *names) == ({"a.mp4"}, counts)
    assert taken(roots=["#recycle"]) == ({"#recycle/a.mp4"}, {})
