"""Backbones and methods by name: ours, and those that other packages offer as entry points."""

from collections.abc import Mapping
from importlib import metadata
from typing import TypeVar

from vidwhen.core.errors import VidwhenError
from vidwhen.training.backbones.anchored import Anchored
from vidwhen.training.backbones.cbln import CBLN
from vidwhen.training.backbones.cmin import CMIN
from vidwhen.training.backbones.drn import DRN
from vidwhen.training.backbones.dtsg import DTSG
from vidwhen.training.backbones.tan2d import TAN2D
from vidwhen.training.backbones.vslbase import VSLBase
from vidwhen.training.backbones.vslnet import VSLNet
from vidwhen.training.contract import Backbone, Method
from vidwhen.training.methods.adversaries import DANN, JSD, MMDAAE
from vidwhen.training.methods.debias import Debias
from vidwhen.training.methods.mmd import MMA, MMD
from vidwhen.training.methods.scene_robust import SceneRobust

BACKBONES: dict[str, type[Backbone]] = {
    "anchored": Anchored,
    "vslbase": VSLBase,
    "vslnet": VSLNet,
    "dtsg": DTSG,
    "cmin": CMIN,
    "drn": DRN,
    "cbln": CBLN,
    "tan2d": TAN2D,
}
METHODS: dict[str, type[Method]] = {
    "scene-robust": SceneRobust,
    "debias": Debias,
    "mmd": MMD,
    "dann": DANN,
    "jsd": JSD,
    "mmd-aae": MMDAAE,
    "mma": MMA,
}

Component = TypeVar("Component")


def backbone_named(name: str) -> type[Backbone]:
    return _find(name, "backbone", BACKBONES, Backbone)


def method_named(name: str) -> type[Method]:
    return _find(name, "method", METHODS, Method)


def is_known(name: str) -> bool:
    offered = (
        metadata.entry_points(group=f"vidwhen.{k}s", name=name) for k in ("backbone", "method")
    )
    return name in BACKBONES or name in METHODS or any(offered)


def _find(name: str, kind: str, ours: Mapping[str, type[Component]], base: type) -> type[Component]:
    if name in ours:
        return ours[name]
    offered = metadata.entry_points(group=f"vidwhen.{kind}s")
    if name not in offered.names:
        names = ", ".join([*ours, *sorted(offered.names)])
        raise VidwhenError(f"There is no {kind} {name!r}. Choose from {names}.")
    part: type[Component] = offered[name].load()
    if not (isinstance(part, type) and issubclass(part, base)):
        raise VidwhenError(
            f"{offered[name].value}: is not a {kind}. Make it a subclass of "
            f"vidwhen.training.{base.__name__}."
        )
    return part
