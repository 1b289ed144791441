"""Both papers' losses on plain tensors, for a training loop that is not ours."""

import torch
from torch import Tensor

from vidwhen.training.contract import Seq
from vidwhen.training.methods import debias
from vidwhen.training.methods.distances import (
    Kernel,
    draw_mixture,
    scene_distances,
    with_mixed_scene,
)


def scene_alignment_loss(
    features: Tensor, scenes: Tensor, kernel: Kernel = "scale-free", mixup: bool = True
) -> Tensor:
    """Wang et al. 2023's intra- and inter-sample distance, for pooled `features` [B, D].

    `scenes` is [B]. Each scene with two samples or more gives as many as the smallest of them has,
    so balanced batches waste none. With fewer than two such scenes, the loss is 0.
    """
    groups = [features[scenes == scene] for scene in sorted(set(scenes.tolist()))]
    if len(groups := [group for group in groups if len(group) > 1]) < 2:
        return 0 * features.sum()
    samples = min(map(len, groups))
    blocks = torch.stack([group[:samples] for group in groups])
    if mixup:
        blocks = with_mixed_scene(blocks, draw_mixture(len(groups), samples, 1))
    intra, inter = scene_distances(blocks, kernel)
    return intra + inter


def debias_loss(fused: Tensor, bias: Tensor, mask: Tensor | None = None) -> Tensor:
    """Liu, Qu and Hu 2022's pull on `fused` [B, T, D], from `bias` and to what is left without it.

    `bias` is the features of a model that sees part of the input, which its own loss must train.
    `mask` [B, T] is false on padding.
    """
    mask = fused.new_ones(fused.shape[:2], dtype=torch.bool) if mask is None else mask
    return debias.contrastive_loss(Seq(fused, mask), (fused - bias).detach(), bias.detach())


def negative_sample_loss(true: Tensor, *wrong: Tensor) -> Tensor:
    """That paper's demand that a pair's score [B] beat those with a wrong video or sentence."""
    exists = torch.ones_like(true, dtype=torch.bool)
    return debias.sample_loss(true, [(scores, exists) for scores in wrong])
