"""What a file's name says of it: whether it is a recording, and whether it stands for another."""

import os
import re
import unicodedata

_VIDEO = (
    "264 265 360 3g2 3gp 3gpp asf avi dav divx dv dvr-ms f4v flv gif h264 h265 hevc insv lrf lrv "
    "m1v m2t m2ts m2v m4v mjpeg mjpg mkv mod mov mp4 mpeg mpg mts mxf ogm ogv osv qt rm rmvb tod "
    "ts vob webm wmv wtv y4m"
)
_SOUND = "aac ac3 aif aifc aiff amr bwf caf flac m4a m4b mka mp2 mp3 oga ogg opus w64 wav weba wma"
_RAW = "ari arx braw cine crm mcraw mlv nev r3d rmf zraw"

CAMERA_RAW = {f".{ending}" for ending in _RAW.split()}
# RAW cannot be decoded. It is listed so that it is reported, and not passed over.
_ENDINGS = (*(f".{ending}" for ending in f"{_VIDEO} {_SOUND}".split()), *CAMERA_RAW)

_PROXY_ENDINGS = (".lrv", ".lrf")  # GoPro and Insta360; DJI
# A proxy's stem, and those that its original may have.
_PROXY_NAMES = (
    (r"(.+?)[ _.-]*(?:proxy|prox|lowres|lrv)", (r"\1",)),
    (r"gl(\w\w\d{4})", (r"gx\1", r"gh\1", r"gs\1")),  # GoPro
    (r"(.*\d{4}|[a-z]\d{3}[cl]\d{3}_\w{8})s0[23]", (r"\1",)),  # Sony
    (r"(pro_)?lrv_(\d{8}_\d{6})_[01]1_(\d+)", (r"\1vid_\2_00_\3",)),  # Insta360
)


def has_only_sound(name: str) -> bool:
    return name.lower().rpartition(".")[2] in _SOUND.split()


def is_recording(name: str) -> bool:
    return name.lower().endswith(_ENDINGS)


def is_raw(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in CAMERA_RAW


def plain_stem(name: str) -> str:
    """Without its ending, its letter case, or the form in which its accents are stored."""
    return unicodedata.normalize("NFC", os.path.splitext(name)[0]).casefold()


def original_stems(name: str) -> list[str]:
    """The plain stems that this file's original could have, if it is a proxy. Its own is first."""
    stems = [plain_stem(name)]
    for pattern, originals in _PROXY_NAMES:
        if match := re.fullmatch(pattern, stems[0]):
            stems += map(match.expand, originals)
    return stems


def has_proxy_ending(name: str) -> bool:
    """Such a file is never an original."""
    return name.lower().endswith(_PROXY_ENDINGS)
