import errno
import subprocess
import sys

import pytest

from vidwhen import VidwhenError
from vidwhen.core import unfinished
from vidwhen.core.files import atomic_write


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    target = tmp_path / "answers"
    target.write_text("old")
    with pytest.raises(VidwhenError, match="disk is full"), atomic_write(target) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


WRITER = """
import sys
from pathlib import Path
from vidwhen.core import unfinished
from vidwhen.core.files import atomic_write
from vidwhen.core.unfinished import scratch_folder
with scratch_folder() as folder, atomic_write(Path(sys.argv[1])):
    (folder / "half").touch()
    print(flush=True)
    sys.stdin.read()
"""


def test_what_a_kill_left_is_cleared_and_what_is_being_written_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(unfinished, "_SWEEP_EVERY_SECONDS", 1e-9)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    own = {"mine.part", ".vidwhen-notes.part", "next"}

    def after_another_write():
        with atomic_write(tmp_path / "next"):
            pass
        return {path.name for path in tmp_path.iterdir()} - own

    for name in own:
        (tmp_path / name).touch()
    command = [sys.executable, "-c", WRITER, tmp_path / "a.mp4"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert len([name for name in after_another_write() if name.endswith(".part")]) == 2
        writer.kill()
    assert not after_another_write()
    assert all((tmp_path / name).exists() for name in own)


def test_a_missing_folder_is_not_made_unasked(tmp_path):
    with pytest.raises(VidwhenError, match="cannot be written"), atomic_write(tmp_path / "a/b"):
        pass
    assert not list(tmp_path.iterdir())
