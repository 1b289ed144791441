"""The wait from Enter to results in Chromium, and twenty clients searching during indexing.

python -m benchmarks.page_speed [--against SRC]

With `--against`, the `src` folder of another release, it gives only the ratio of the two waits.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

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


@contextmanager
def serving(indexing, environment):
    """The test reels, in a library of their own. Yields the page's address."""
    with tempfile.TemporaryDirectory() as folder:
        index = [*VIDWHEN, "index", DATA / "reels/test", "--library", folder]
        subprocess.run(index, env=indexing, check=True, capture_output=True)
        command = [*VIDWHEN, "serve", "--library", folder, "--port", "0"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment
        ) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()


def waits(addresses, sentences):
    """[sentences - 1, addresses] milliseconds. The servers take turns, and the first warms up."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        pages = [browser.new_page() for _ in addresses]
        for page, address in zip(pages, addresses, strict=True):
            page.goto(address)

        def wait(page, sentence):
            page.wait_for_timeout(1500)  # someone reads the last results, and types
            page.fill("#sentence", sentence)
            return page.evaluate(STOPWATCH)

        return np.array([[wait(page, sentence) for page in pages] for sentence in sentences])[1:]


def compare(source):
    other = os.environ | {"PYTHONPATH": source}
    with serving(None, None) as ours, serving(other, other) as theirs:
        now, before = np.median(waits([ours, theirs], archive.sentences(16)), axis=0)
    print(
        f"Enter to results: median {now:.0f} ms against {before:.0f} ms, {now / before:.2f} times"
    )


def alone():
    # A cache of its own, so that the cameras are really encoded.
    with cold_cache() as environment, serving(None, environment) as address:
        sentences = archive.sentences(31)
        median, slow = np.percentile(waits([address], sentences), [50, 95])
        print(f"Enter to results: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
        with httpx.Client(
            base_url=address.partition("?")[0], trust_env=False, timeout=120
        ) as client:
            client.get(address)  # which gives it the token's cookie
            crowd(client, sentences)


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="SRC")
    if source := parser.parse_args().against:
        compare(source)
    else:
        alone()
