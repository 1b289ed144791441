import os
import subprocess
import sys

import pytest

from vidwhen.runtime import executors
from vidwhen.runtime.executors import ProcessExecutor, run_task


def describe_worker(channel):
    print("a library's chatter")
    group = os.getpgrp() if os.name == "posix" else None
    channel.produce({"stdin": sys.stdin.read(), "group": group})


def test_a_worker_keeps_its_pipes_and_ctrl_c_away_from_libraries():
    executor, results = ProcessExecutor(), []
    try:
        run_task(executor, describe_worker, [(), ()], results.append, print)
    finally:
        executor.stop()
    assert [result["stdin"] for result in results] == ["", ""]
    assert os.name != "posix" or results[0]["group"] != os.getpgrp()


@pytest.mark.skipif(os.name == "nt", reason="stands in for Windows")
def test_on_windows_a_child_gets_its_own_process_group(monkeypatch):
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 512, raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    assert executors.apart_from_ctrl_c() == {"creationflags": 512}
