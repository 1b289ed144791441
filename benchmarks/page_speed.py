"""The wait from Enter to results in Chromium, and twenty clients searching during indexing.

python -m benchmarks.page_speed
"""

import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

import vidwhen
from benchmarks import archive
from benchmarks.common import DATA, VIDWHEN, cold_cache

CLIENTS = 20
# From the submit event to the first painted frame that has a card in it.
STOPWATCH = """() => new Promise((done) => {
  const began = performance.now();
  document.getElementById("ask").requestSubmit();
  const look = () => document.querySelector(".card:not(.waiting)")
    ? requestAnimationFrame(() => done(performance.now() - began)) : requestAnimationFrame(look);
  look();
})"""


def waits(address, sentences):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        for sentence in sentences:
            page.wait_for_timeout(1500)  # someone reads the last results, and types
            page.fill("#sentence", sentence)
            yield page.evaluate(STOPWATCH)


def crowd(client, sentences):
    client.post("/api/index", json={"paths": [str(DATA / "cameras")]}).raise_for_status()

    def keep_searching(number):
        outcomes = []
        while client.get("/api/jobs").json()[0]["state"] in ("waiting", "running"):
            text, began = (
                f"{sentences[len(outcomes) % len(sentences)]} {number}",
                time.perf_counter(),
            )
            status = client.get("/api/search", params={"text": text, "top": 10}).status_code
            outcomes.append((status, time.perf_counter() - began))
        return outcomes

    with ThreadPoolExecutor(CLIENTS) as pool:
        statuses, seconds = np.concatenate(list(pool.map(keep_searching, range(CLIENTS)))).T
    print(
        f"{CLIENTS} clients during indexing: {len(statuses)} searches, {sum(statuses != 200)} "
        f"errors, median {np.median(seconds):.1f} s. {client.get('/api/jobs').json()[0]['result']}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with vidwhen.Library(folder) as library:
            library.index(DATA / "reels/test")
        command = [*VIDWHEN, "serve", "--library", folder, "--port", "0"]
        # A cache of its own, so that the cameras are really encoded.
        with (
            cold_cache() as environment,
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server,
        ):
            try:
                address, sentences = server.stdout.readline().strip(), archive.sentences(31)
                median, slow = np.percentile(list(waits(address, sentences))[1:], [50, 95])
                print(f"Enter to results: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
                home = address.partition("?")[0]
                with httpx.Client(base_url=home, trust_env=False, timeout=120) as client:
                    client.get(address)  # which gives it the token's cookie
                    crowd(client, sentences)
            finally:
                server.terminate()
