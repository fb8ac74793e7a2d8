"""Holding on to modules of kernels."""

import importlib
from types import ModuleType
from typing import Any

from icegames.envs.common.arrays import writable


class PicklesModules:
    """An object whose attributes may be modules. Pickle refuses those, so they go by name."""

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, str]]:
        names = {k: v.__name__ for k, v in vars(self).items() if isinstance(v, ModuleType)}
        return {k: v for k, v in vars(self).items() if k not in names}, names

    def __setstate__(self, saved: tuple[dict[str, Any], dict[str, str]]) -> None:
        values, names = saved
        modules = {k: importlib.import_module(v) for k, v in names.items()}
        vars(self).update(writable(values), **modules)
