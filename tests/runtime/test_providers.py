"""A GPU provider that ONNX Runtime lists may not work. This build lists none, so we say it does."""

import pytest

from tests.videos import write_cards
from vidwhen.encoders.load import load_encoder
from vidwhen.runtime import onnx

CUDA = "CUDAExecutionProvider"


@pytest.fixture
def listed_gpu(monkeypatch):
    """Returns a function that sets what becomes of a session that asks for the GPU."""
    real = onnx.onnxruntime.InferenceSession

    def behave(on_gpu):
        def start(graph, options, providers, **settings):
            session = real(graph, options, providers=[onnx.CPU], **settings)
            if CUDA in providers:
                on_gpu(session, graph)
            return session

        monkeypatch.setattr(onnx.onnxruntime, "InferenceSession", start)

    monkeypatch.delenv("VIDWHEN_DEVICE", raising=False)
    monkeypatch.setattr(onnx.onnxruntime, "get_available_providers", lambda: [CUDA, onnx.CPU])
    onnx._working_gpu.cache_clear()
    yield behave
    onnx._working_gpu.cache_clear()


def falls_to_the_cpu(session, graph):
    print("*** EP Error ***")


def raises(session, graph):
    raise RuntimeError("no CUDA-capable device is detected")


def cannot_run(session, graph):
    works(session, graph)
    session.run = lambda *_: raises(session, graph)


def works(session, graph):
    session.get_providers = lambda: [CUDA, onnx.CPU]


@pytest.mark.parametrize("behaviour", [falls_to_the_cpu, raises, cannot_run])
def test_a_gpu_that_does_not_work_is_named_once(listed_gpu, behaviour, tiny, cli, tmp_path):
    listed_gpu(behaviour)
    outcome = cli("find", write_cards(tmp_path / "a.mp4", 2, []), "a dog", "--json")
    assert outcome.json["moments"]
    assert outcome.err.count(f"{CUDA}, but it does not work") == 1
    assert load_encoder().info.precision == "int8"


def test_a_gpu_that_works_runs_the_float_graphs(listed_gpu, tiny, empty_home):
    listed_gpu(works)
    assert (onnx.gpu_provider(), load_encoder().info.precision) == (CUDA, "float32")


def test_a_graph_that_the_gpu_cannot_load_runs_on_the_cpu(listed_gpu, tiny, empty_home):
    listed_gpu(lambda session, graph: (works if isinstance(graph, bytes) else raises)(session, 0))
    with pytest.warns(match="so the CPU runs it"):
        assert load_encoder().embed_text("a dog").shape == (64,)


def test_asking_for_the_cpu_skips_the_trial(listed_gpu, monkeypatch):
    listed_gpu(raises)
    monkeypatch.setenv("VIDWHEN_DEVICE", "cpu")
    assert onnx.gpu_provider() is None
