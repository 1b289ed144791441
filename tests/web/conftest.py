import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest


@pytest.fixture
def serving(tmp_path):
    """The real command, on loopback. Yields a client for it."""

    @contextmanager
    def serve(*flags):
        command = [sys.executable, "-m", "vidwhen", "serve", "--library", tmp_path / "library"]
        with subprocess.Popen([*command, "--port", "0", *flags], stdout=subprocess.PIPE) as server:
            try:
                address = server.stdout.readline().decode().strip().partition("?")[0]
                with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
                    yield client
            finally:
                server.terminate()

    return serve


@pytest.fixture
def finished():
    def wait(client, response):
        assert response.status_code == 202, response.text
        for _ in range(3000):
            jobs = {job["number"]: job for job in client.get("/api/jobs").json()}
            if (job := jobs[response.json()["number"]])["state"] not in ("waiting", "running"):
                return job
            time.sleep(0.1)
        raise TimeoutError

    return wait
