"""Windows refuses to remove or rename a file that is open or mapped, or a folder that holds one.

Linux allows it, but says what a process holds. So every test can notice where vidwhen tries it.
"""

import os
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import vidwhen

NOTICED = []
CAN_NOTICE = os.path.exists("/proc/self/maps")

_PATHS_IN_EVENT = {"os.remove": 1, "os.rename": 2, "shutil.rmtree": 1}
_OURS = str(Path(vidwhen.__file__).parent)
_STANDARD = sysconfig.get_path("stdlib")


def held():
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        paths = {line[line.index("/") : -1] for line in maps if "/" in line}
    for descriptor in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            paths.add(os.readlink(f"/proc/self/fd/{descriptor}"))
    return paths


def _caller():
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename.startswith((_STANDARD, "<")):
        if "site-packages" in frame.f_code.co_filename:
            break
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def _notice(event, arguments):
    if event not in _PATHS_IN_EVENT:
        return
    file, line = _caller()
    # What has a folder's descriptor last is a step of rmtree, which was judged whole.
    if not file.startswith(_OURS) or arguments[-1] not in (None, -1):
        return
    for path in map(os.fsdecode, arguments[: _PATHS_IN_EVENT[event]]):
        if os.path.exists(path) and not os.path.islink(path):
            real = os.path.realpath(path)
            busy = [own for own in held() if own == real or own.startswith(real + os.sep)]
            NOTICED.extend(f"{file}:{line}: {event} while {own} is in use" for own in busy)


if CAN_NOTICE:
    sys.addaudithook(_notice)
