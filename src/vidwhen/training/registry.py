"""Backbones and methods by name: ours, other packages' entry points, and `module:Class`."""

import os
import pkgutil
import sys
from collections.abc import Mapping
from importlib import metadata
from typing import TypeVar, cast

from vidwhen.core.errors import VidwhenError
from vidwhen.training.backbones.anchored import Anchored
from vidwhen.training.backbones.cbln import CBLN
from vidwhen.training.backbones.cmin import CMIN
from vidwhen.training.backbones.drn import DRN
from vidwhen.training.backbones.dtsg import DTSG
from vidwhen.training.backbones.matcher import Matcher
from vidwhen.training.backbones.moment_detr import MomentDETR
from vidwhen.training.backbones.tan2d import TAN2D
from vidwhen.training.backbones.vslbase import VSLBase
from vidwhen.training.backbones.vslnet import VSLNet
from vidwhen.training.contract import Backbone, Method
from vidwhen.training.methods.adversaries import DANN, JSD, MMDAAE
from vidwhen.training.methods.debias import Debias
from vidwhen.training.methods.mmd import MMA, MMD
from vidwhen.training.methods.move_moment import MoveMoment
from vidwhen.training.methods.scene_robust import SceneRobust
from vidwhen.training.methods.swad import SWAD

BACKBONES: dict[str, type[Backbone]] = {
    "anchored": Anchored,
    "matcher": Matcher,
    "vslbase": VSLBase,
    "vslnet": VSLNet,
    "dtsg": DTSG,
    "cmin": CMIN,
    "drn": DRN,
    "cbln": CBLN,
    "tan2d": TAN2D,
    "moment-detr": MomentDETR,
}
METHODS: dict[str, type[Method]] = {
    "scene-robust": SceneRobust,
    "debias": Debias,
    "move-moment": MoveMoment,
    "swad": SWAD,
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


def is_import_path(name: str) -> bool:
    """Such a name runs code, so it is never taken from a model folder."""
    return ":" in name


def plain_name(name: str) -> str:
    return name if is_import_path(name) else name.lower()


def is_known(name: str) -> bool:
    offered = (
        metadata.entry_points(group=f"vidwhen.{k}s", name=name) for k in ("backbone", "method")
    )
    return is_import_path(name) or name in BACKBONES or name in METHODS or any(offered)


def _find(name: str, kind: str, ours: Mapping[str, type[Component]], base: type) -> type[Component]:
    if name in ours:
        return ours[name]
    if is_import_path(name):
        part = _imported(name)
    elif name in (offered := metadata.entry_points(group=f"vidwhen.{kind}s")).names:
        part = offered[name].load()
    else:
        names = ", ".join([*ours, *sorted(offered.names)])
        raise VidwhenError(f"There is no {kind} {name!r}. Choose from {names}, or module:Class.")
    if not (isinstance(part, type) and issubclass(part, base)):
        raise VidwhenError(
            f"{name}: is not a {kind}. Make it a subclass of vidwhen.training.{base.__name__}."
        )
    return cast(type[Component], part)


def _imported(name: str) -> object:
    """An installed command does not look in the current folder, as `python -m` would."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise VidwhenError(
            f"{name}: cannot be imported ({error}). Write it as module:Class, with module.py in "
            "the current folder or on PYTHONPATH."
        ) from error
