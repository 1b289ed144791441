"""A network, its methods and its optimiser: one step, and everything needed to resume."""

import copy
import math
from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn

from vidwhen.training.config import Config
from vidwhen.training.contract import Batch, Method, Setup
from vidwhen.training.network import Network
from vidwhen.training.registry import method_named


class Trainer(nn.Module):
    """One optimiser steps the network and its methods together."""

    def __init__(self, config: Config, network: Network, scenes: int, device: torch.device) -> None:
        super().__init__()
        self._config, self.network = config, network
        setup = Setup(network.backbone, scenes, lambda: copy.deepcopy(network.backbone))
        self.methods = nn.ModuleList(
            method_named(name)(setup, config.settings_of(name)) for name in config.methods
        )
        self.to(device)
        self._device = device
        self._trained = list(self.parameters())
        self._optimiser = torch.optim.AdamW(
            self._trained, config.learning_rate, weight_decay=config.weight_decay, fused=True
        )
        self.spread = torch.zeros(())
        """How much the last batch's videos differed. Alignment can cheat by shrinking this."""

    def losses(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        model, methods = self.network.backbone, self._each_method()
        for method in methods:
            batch = method.augment(batch)
        # bfloat16 has float32's range, so its gradients need no scaling.
        with torch.autocast(
            self._device.type, torch.bfloat16, enabled=self._config.precision == "bfloat16"
        ):
            trace = model(batch.clips, batch.query)
            raw = trace.raw
            for method in methods:
                raw = method.adjust(raw, trace, batch)
            losses = {"task": model.loss(raw, batch.target).mean()}
            for method in methods:
                for name, loss in method.losses(model, trace, batch, progress).items():
                    losses[name] = losses.get(name, 0) + loss
            self.spread = trace.video.mean().detach().float().var(0, correction=0).mean().sqrt()
        return losses

    def step(self, batch: Batch | Sequence[Batch], progress: float) -> dict[str, float]:
        """The gradients of several batches are accumulated, as if they were one.

        Raises FloatingPointError, before any weight changes, if something is not finite.
        """
        config, parts = self._config, [batch] if isinstance(batch, Batch) else batch
        share = {"cosine": (1 + math.cos(math.pi * progress)) / 2, "linear": 1 - progress}
        for group in self._optimiser.param_groups:
            group["lr"] = config.learning_rate * share.get(config.schedule, 1)
        self._optimiser.zero_grad()
        samples, shares = sum(len(part.scenes) for part in parts), []
        for part in parts:
            losses = self.losses(part, progress)
            stacked = torch.stack([x.float() for x in losses.values()]) * len(part.scenes) / samples
            torch.autograd.backward(stacked.sum())
            shares.append(stacked.detach())
        norm = nn.utils.clip_grad_norm_(self._trained, config.clip_norm)
        values = dict(zip(losses, torch.stack(shares).sum(0).tolist(), strict=True))
        checked = {f"the {name} loss": value for name, value in values.items()}
        for name, value in (checked | {"the gradient": float(norm)}).items():
            if not math.isfinite(value):
                raise FloatingPointError(f"{name} is {value}")
        self._optimiser.step()
        for method in self._each_method():
            method.after_step(self.network.backbone)
        return values

    def end_epoch(self, score: float | None, progress: float) -> None:
        for method in self._each_method():
            method.after_epoch(score, progress)

    def finish(self) -> bool:
        """Whether a method has replaced the weights."""
        return sum(method.finish(self.network.backbone) for method in self._each_method()) > 0

    def _each_method(self) -> list[Method]:
        return cast(list[Method], self.methods)

    def snapshot(self) -> dict[str, Any]:
        return {"weights": self.state_dict(), "optimiser": self._optimiser.state_dict()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.load_state_dict(snapshot["weights"])
        self._optimiser.load_state_dict(snapshot["optimiser"])
