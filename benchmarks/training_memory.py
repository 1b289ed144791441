"""How much of a GPU's memory each preset's training step needs, worked out from shapes.

Nothing is computed: weights and features are on torch's meta device, and only masks and indices
are real. It counts what the backward pass keeps, and is an estimate that no GPU has checked.
"""

from contextlib import ExitStack, nullcontext
from unittest.mock import patch

import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from vidwhen.training.config import make_config
from vidwhen.training.contract import Batch, Negative, Query, Seq, Target
from vidwhen.training.network import Network
from vidwhen.training.recipes import PRESETS, choose_config
from vidwhen.training.trainer import Trainer

C3D, I3D, GLOVE = 4096, 1024, 300
SOURCE_SCENES = {"charades": 3, "activitynet": 4, "youcook2": 3}
BACKBONES = ("dtsg", "vslnet", "cmin", "drn", "cbln", "tan2d")
RNN_RESERVE = 8  # gates and states that a fused RNN keeps, in widths for each step and layer
INPUT_COPIES = 2  # the batch, and its copy before scaling
IN_FLIGHT = 3  # gradients as large as the largest activation
INDEXING = {"__getitem__", "index_put", "__get__"}


class Shapes(TorchFunctionMode):
    """Lets real masks meet meta tensors."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        given = args, kwargs or {}
        mixed = any(isinstance(x, torch.Tensor) and x.is_meta for x in tree_leaves(given))
        if mixed and not (function.__name__ in INDEXING and args[0].is_meta):
            given = tree_map_only(torch.Tensor, lambda x: x if x.is_meta else x.to("meta"), given)
        return function(*given[0], **given[1])


def fused_rnn(self, values):
    """On the meta device, an RNN would be unrolled step by step, as it is not on a GPU."""
    reserve = RNN_RESERVE * self.num_layers * self.hidden_size
    kept = (values @ values.new_empty(values.shape[2], reserve, requires_grad=True)).tanh()
    return kept[..., : self.hidden_size].clone(), None


def made_batch(config, count, scenes, clip_width):
    def items(length, width):
        mask = torch.ones(count, length, dtype=torch.bool)
        return Seq(torch.empty(count, length, width, device="meta"), mask)

    def query():
        zeros = torch.zeros(count, config.words, dtype=torch.int64)
        return Query(items(config.words, GLOVE), zeros[..., None].expand(-1, -1, 16), zeros, zeros)

    clips, first = items(config.clips, clip_width), torch.zeros(count, dtype=torch.int64)
    kinds = (torch.arange(config.words) % 4).expand(count, -1)  # a quarter nouns, a quarter verbs
    wrong = Negative(items(config.clips, clip_width), first == 0, query(), first == 0)
    target = Target(torch.ones(count, 2), first, first, clips)
    return Batch(clips, query(), target, torch.arange(count) * scenes // count, kinds, wrong)


def gibibytes(preset, backbone):
    """For the preset's batch in one pass, and in the passes that the preset divides it into."""
    paper, dataset = preset.split("/")
    config = choose_config(1, {"preset": preset, "backbone": backbone})
    # Balancing reads gradients' values, and keeps nothing.
    config = make_config(config.model_dump(), {"options": {"debias": {"balance": False}}})
    width = C3D if paper == "debias" and dataset != "charades" else I3D
    scenes = SOURCE_SCENES[dataset] if paper == "scene-robust" else 1
    whole = scenes * (config.batch_per_scene or config.batch)
    count, kept, empty = min(config.micro_batch or whole, whole), {}, torch.empty

    def keep(tensor):
        kept[tensor.untyped_storage()._cdata] = tensor.untyped_storage()
        return tensor

    with ExitStack() as stack:
        for change in (
            patch("torch.empty", lambda *size, **more: empty(*size, **more | {"device": "meta"})),
            patch("torch.optim.AdamW"),
            patch("torch.autocast", lambda *_, **__: nullcontext()),
            patch.object(Trainer, "to"),
            patch.object(nn.LSTM, "forward", fused_rnn),
            patch.object(nn.GRU, "forward", fused_rnn),
        ):
            stack.enter_context(change)
        trainer = Trainer(config, Network(config, width, GLOVE), scenes, torch.device("cpu"))
        with Shapes(), torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            trainer.losses(made_batch(config, count, scenes, width), 0)
    weights = {p.untyped_storage()._cdata: p.nbytes for p in trainer.parameters()}
    sizes = [storage.nbytes() for key, storage in kept.items() if key not in weights]
    inputs = INPUT_COPIES * 2 * whole * config.clips * width * 4
    fixed = 4 * sum(weights.values()) + inputs  # with gradients and Adam's two moments
    each = (sum(sizes) + IN_FLIGHT * max(sizes)) / count
    return {size: (fixed + size * each) / 2**30 for size in (whole, count)}


if __name__ == "__main__":
    print("| Preset | Backbone | GiB, by the samples in a pass |")
    for preset in PRESETS:
        for backbone in BACKBONES if preset.startswith("debias") else ("vslbase",):
            cells = (f"{size}: {need:.1f}" for size, need in gibibytes(preset, backbone).items())
            print(f"| {preset} | {backbone} | {', '.join(cells)} |", flush=True)
