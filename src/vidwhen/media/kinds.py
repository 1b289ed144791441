"""Telling recordings from other files by name, when going through a folder."""

_VIDEO = (
    "3g2 3gp asf avi dav divx dv f4v flv gif h264 hevc insv m2t m2ts m2v m4v mkv mod mov mp4 mpeg "
    "mpg mts mxf ogv qt rm rmvb tod ts vob webm wmv y4m"
)
_SOUND = "aac ac3 aif aiff amr caf flac m4a m4b mka mp2 mp3 oga ogg opus wav wma"

CAMERA_RAW = {".r3d", ".braw", ".ari", ".arx", ".crm", ".nev", ".mlv"}
# RAW cannot be decoded. It is listed so that it is reported, and not passed over.
_ENDINGS = (*(f".{ending}" for ending in f"{_VIDEO} {_SOUND}".split()), *CAMERA_RAW)


def has_only_sound(name: str) -> bool:
    return name.lower().rpartition(".")[2] in _SOUND.split()


def is_recording(name: str) -> bool:
    return name.lower().endswith(_ENDINGS)
