import pytest
import torch

from vidwhen.training import Batch, Query, Seq, Target
from vidwhen.training.config import make_config
from vidwhen.training.contract import Negative
from vidwhen.training.network import Network
from vidwhen.training.trainer import Trainer


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def make_trainer():
    def make(backbone="vslbase", methods=(), options=None, **more):
        torch.manual_seed(0)
        small = {"clips": 12, "words": 6, "width": 16, "dropout": 0, "learning_rate": 5e-3}
        parts = {"backbone": backbone, "methods": methods, "options": options or {}}
        config = make_config(small, {"options": {"tan2d": {"layers": 2}}}, parts, more)
        return Trainer(config, Network(config, 7, 5), 3, torch.device("cpu"))

    return make


@pytest.fixture
def batch():
    """Two samples from each of three scenes, of differing lengths."""
    random = torch.Generator().manual_seed(1)

    def items(lengths, width):
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        places = torch.arange(max(lengths)) / torch.tensor(lengths)[:, None]
        return Seq(torch.randn(*mask.shape, width, generator=random), mask, places)

    def query():
        places = torch.arange(6).expand(6, 6)
        letters = torch.randint(1, 255, (6, 6, 16), generator=random, dtype=torch.uint8)
        return Query(items([6, 3, 4, 5, 2, 6], 5), letters, places // 2, places % 4)

    lengths, yes = [12, 9, 12, 7, 12, 11], torch.ones(6, dtype=torch.bool)
    clips, first = items(lengths, 7), torch.tensor([0, 2, 6, 3, 8, 1])
    last = first + torch.tensor([2, 3, 5, 2, 2, 5])
    target = Target(torch.stack([first, last + 1], 1).float(), first, last, clips)
    negative = Negative(items(lengths[::-1], 7), yes, query(), yes)
    kinds = torch.tensor([1, 2, 0, 1, 0, 2]).expand(6, 6)
    return Batch(clips, query(), target, torch.arange(6) // 2, kinds, negative)
