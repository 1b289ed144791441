"""A real Ray cluster of two nodes, on loopback."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.made_data import MadeData
from vidwhen.runtime.cluster import private_head

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="kills by POSIX signals")
VIDWHEN = (sys.executable, "-m", "vidwhen")

# A process of its own, because Ray reads its variables on import.
NODES = """
import sys
from ray.cluster_utils import Cluster
small = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
cluster = Cluster(initialize_head=True, head_node_args=small | {"include_dashboard": False})
second = cluster.add_node(**small)
print(cluster.address, second.node_id, second.all_processes["raylet"][0].process.pid, flush=True)
sys.stdin.read()
cluster.shutdown()
"""

# The second node dies in the middle of the first share of a video that it is given.
INDEX = """
import os, signal, sys
from vidwhen.cli.main import main
from vidwhen.library.indexing import tasks
node, raylet, witness, *arguments = sys.argv[1:]

def encode(channel, *rest):
    import ray, time
    from vidwhen.library.indexing.tasks import encode
    from vidwhen.runtime.tasks import Channel, Produced
    def send_then_die(message):
        if isinstance(message, Produced) and ray.get_runtime_context().get_node_id() == node:
            open(witness, "w").close()
            os.kill(int(raylet), signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)
        channel.send(message)
    for _ in range(300):  # so that the first node cannot do everything alone
        if os.path.exists(witness) or ray.get_runtime_context().get_node_id() == node:
            break
        time.sleep(0.1)
    encode(Channel(send_then_die), *rest)

tasks.encode = encode
sys.exit(main(arguments))
"""

# No cluster is started: where Ray would be, the process says so and ends.
IMPORTED_EARLIER = """
import os, sys
name = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
os.environ[name] = sys.argv[1]
import ray
os.environ[name] = sys.argv[2]
ray.init = lambda *_, **__: sys.exit("would start")
from vidwhen.runtime.cluster import connect
connect("local").__enter__()
"""


@pytest.mark.parametrize(
    ("on_import", "later", "said"), [("1", "0", "open to the network"), ("0", "1", "would start")]
)
def test_a_local_cluster_needs_ray_to_have_been_imported_for_loopback(on_import, later, said):
    command = [sys.executable, "-c", IMPORTED_EARLIER, on_import, later]
    assert said in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()[-1]


def test_a_lost_nodes_share_is_redone_and_the_library_equals_a_local_one(
    footage, library, tiny, tmp_path, contents
):
    library.index(footage)
    environment = os.environ | private_head(tmp_path)
    environment |= {"RAY_health_check_period_ms": "500", "RAY_health_check_initial_delay_ms": "0"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", NODES]
    with subprocess.Popen(command, env=environment, start_new_session=True, **pipes) as nodes:
        try:
            address, node, raylet = nodes.stdout.readline().split()
            assert address.startswith("127.0.0.1:")
            index = ["index", footage, "--library", tmp_path / "far", "--ray", address, "--json"]
            command = [sys.executable, "-c", INDEX, node, raylet, tmp_path / "died", *index]
            outcome = subprocess.run(command, env=environment, capture_output=True, timeout=200)
        finally:
            nodes.stdin.close()
            try:
                nodes.wait(30)
            except subprocess.TimeoutExpired:
                os.killpg(nodes.pid, signal.SIGKILL)
    assert outcome.returncode == 0, outcome.stderr.decode()
    assert json.loads(outcome.stdout)["failed"] == [] and (tmp_path / "died").exists()
    assert contents(tmp_path / "far") == contents(library.folder)


def test_an_experiment_runs_on_a_local_cluster(tmp_path):
    made = MadeData(tmp_path)
    made.plain("train.csv", 40), made.plain("test.csv", 10)
    (tmp_path / "small.json").write_text(json.dumps(made.settings(epochs=1)))
    flags = ["--features", made.features, "--config", "small.json", "--seeds", "1", "--json"]
    command = [*VIDWHEN, "experiment", "debias-timelines", "--data", ".", "--out", "out", *flags]
    outcome = subprocess.run([*command, "--ray", "local"], cwd=tmp_path, capture_output=True)
    assert outcome.returncode == 0, outcome.stderr.decode()
    assert len(list(Path(tmp_path, "out/runs").glob("*/predictions.jsonl"))) == 2
