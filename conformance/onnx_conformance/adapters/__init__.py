"""One module for each runtime. Only a worker process imports them, and only the one that it serves."""

import importlib
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from onnx_conformance.errors import InputError
from onnx_conformance.formats.problems import suggestion
from onnx_conformance.runner.implementations import ADAPTERS, entry_points_by_name

if TYPE_CHECKING:
    from onnx_conformance.adapters.base import Adapter


def create_adapter(name: str, options: Mapping[str, str]) -> "Adapter":
    from onnx_conformance.adapters.base import import_object

    prefix, _, argument = name.partition(":")
    if prefix == "transform":
        from onnx_conformance.adapters.transform import Transform

        return Transform(argument, options)
    if prefix == "backend":
        from onnx_conformance.adapters.backend import Backend

        return Backend(import_object(argument), argument, options)
    if prefix == "adapter":
        factory = import_object(argument)
    elif name in ADAPTERS:
        factory = _built_in(name)
    elif name in (installed := entry_points_by_name()):
        factory = installed[name].load()
    else:
        known = [*ADAPTERS, *installed]
        raise InputError(f"{sys.executable} knows no such implementation{suggestion(name, known)}")
    adapter: Adapter = factory(options)
    return adapter


def _built_in(name: str) -> "type[Adapter]":
    module, attribute, package = ADAPTERS[name]
    try:
        return cast("type[Adapter]", getattr(importlib.import_module(f"{__name__}.{module}"), attribute))
    except ModuleNotFoundError as error:
        if package is None:
            raise
        raise InputError(f"{error}. Install it with: pip install {package}") from None
