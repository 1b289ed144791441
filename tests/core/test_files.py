import errno

import pytest

from vidwhen import VidwhenError
from vidwhen.core.files import atomic_write


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    target = tmp_path / "answers"
    target.write_text("old")
    with pytest.raises(VidwhenError, match="disk is full"), atomic_write(target) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"
