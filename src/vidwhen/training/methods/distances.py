"""How far apart scenes' features are. Inputs are [scenes, samples, width]."""

from typing import Literal

import torch
from torch import Tensor

Kernel = Literal["gaussian", "scale-free", "linear"]
"""The first two have one value. A Gaussian kernel's gradient holds the bandwidth still, so it
always favours shrinking the features. A scale-free one's lets the bandwidth follow them."""

_BANDWIDTHS = (0.25, 0.5, 1, 2, 4)
_EPSILON = 1e-6


def scene_distances(features: Tensor, kernel: Kernel) -> tuple[Tensor, Tensor]:
    """The intra- and inter-sample terms of IIDM (Wang et al. 2023), averaged over pairs of scenes.

    The first is the squared MMD between samples; the second, between their standard deviations.
    """
    # Distances are small differences of large products, which 16 bits would lose.
    with torch.autocast(features.device.type, enabled=False):
        return _distances(features.to(torch.promote_types(features.dtype, torch.float32)), kernel)


def _distances(features: Tensor, kernel: Kernel) -> tuple[Tensor, Tensor]:
    scenes, samples, _ = features.shape
    # Both kernels' MMDs ignore a common shift, and taking it out keeps their precision.
    rows = features.flatten(0, 1)
    rows = rows - rows.detach().mean(0)
    spreads = (features.var(1, correction=0) + _EPSILON).sqrt()
    if kernel == "linear":
        means = rows.view_as(features).mean(1)
        return _pair_mean(squared_distances(means)), _pair_mean(squared_distances(spreads))

    distances = squared_distances(rows)
    bandwidth = _pair_mean(distances.detach() if kernel == "gaussian" else distances).clamp(
        min=_EPSILON
    )
    rates = -1 / (rows.new_tensor(_BANDWIDTHS).view(-1, 1, 1) * bandwidth)
    similarity = (
        (distances * rates).exp().mean(0).view(scenes, samples, scenes, samples).mean((1, 3))
    )
    within = similarity.diagonal()
    intra = _pair_mean(within[:, None] + within - 2 * similarity)
    return intra, _pair_mean(2 - 2 * (squared_distances(spreads) * rates).exp().mean(0))


def mmd(features: Tensor, kernel: Kernel) -> Tensor:
    return scene_distances(features, kernel)[0]


def draw_mixture(scenes: int, samples: int, beta: float) -> Tensor:
    """[scenes, samples, 1] Dirichlet weights, which sum to 1 over the scenes."""
    dirichlet = torch.distributions.Dirichlet(
        torch.full((scenes,), float(beta)), validate_args=False
    )
    return dirichlet.sample((samples,)).T.unsqueeze(2)


def with_mixed_scene(features: Tensor, mixture: Tensor) -> Tensor:
    return torch.cat([features, (features * mixture.to(features)).sum(0, keepdim=True)])


def squared_distances(rows: Tensor) -> Tensor:
    products = rows @ rows.T
    norms = products.diagonal()
    return (norms[:, None] + norms - 2 * products).clamp(min=0)


def _pair_mean(matrix: Tensor) -> Tensor:
    """Of a symmetric matrix whose diagonal is zero."""
    return matrix.sum() / (len(matrix) * (len(matrix) - 1))
