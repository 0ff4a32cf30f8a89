"""What a Python adapter is given, and what it provides."""

import os
import pkgutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, TypeVar

from onnx_conformance.errors import InputError, MarshallingError
from onnx_conformance.runner.replies import Verdict
from onnx_conformance.values import Value
from onnx_conformance.values.raw import from_raw
from onnx_conformance.values.types import ElementType

if TYPE_CHECKING:
    from onnx import ModelProto

Run: TypeAlias = Callable[[dict[str, Value]], Sequence[Value]]
_Choice = TypeVar("_Choice")


class Model:
    """A model, as bytes or as the path of a file with external data beside it, and its outputs' names."""

    def __init__(self, source: bytes | Path, outputs: tuple[str, ...] = ()) -> None:
        self.source = source
        self.outputs = outputs
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    @cached_property
    def path(self) -> Path:
        """The model as a file, which lasts as long as the request."""
        if isinstance(self.source, Path):
            return self.source
        try:
            self._folder = tempfile.TemporaryDirectory(prefix="model-")
            path = Path(self._folder.name, "model.onnx")
            path.write_bytes(self.source)
        except OSError as error:
            raise MarshallingError(f"the model cannot be written to a file: {error}") from None
        return path

    def proto(self) -> "ModelProto":
        """The parsed model, with its external data loaded."""
        import onnx

        if isinstance(self.source, Path):
            return onnx.load(self.source, format="protobuf")
        return onnx.ModelProto.FromString(self.source)

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


class Adapter:
    """A runtime behind the protocol. Override `load` to evaluate models, `validate` to check them, or both.

    `defaults` lists the options that the adapter takes. They are reported as its settings.
    """

    name: str = ""
    version: str = "unknown"
    defaults: ClassVar[Mapping[str, str]] = {}

    def __init__(self, options: Mapping[str, str]) -> None:
        self.name = self.name or type(self).__name__
        if unknown := sorted(options.keys() - self.defaults.keys()):
            taken = ", ".join(self.defaults) or "none"
            raise InputError(f"{self.name} has no option {unknown[0]!r}; it takes {taken}")
        self.settings: dict[str, str] = {**self.defaults, **options}

    @property
    def requests(self) -> tuple[str, ...]:
        methods = {"evaluate": "load", "validate": "validate"}
        return tuple(r for r, m in methods.items() if getattr(type(self), m) is not getattr(Adapter, m))

    def load(self, model: Model) -> Run:
        """Return a function from named inputs to the graph outputs, in order. An exception is a refusal."""
        raise NotImplementedError(f"{self.name} does not evaluate models")

    def validate(self, model: Model) -> Verdict:
        """Say whether the model is valid. An exception is a refusal to judge it, not a rejection."""
        raise NotImplementedError(f"{self.name} does not validate models")

    def unpack(self, data: bytes, type_: ElementType, shape: Sequence[int]) -> object:
        """An input tensor from its raw bytes. It is a copy, since some runtimes refuse a read-only array."""
        return from_raw(data, type_, shape).copy()

    def close(self) -> None:
        """Release a device or a licence at the end of a run."""

    def choice(self, option: str, choices: Mapping[str, _Choice]) -> _Choice:
        """What the value of an option stands for."""
        if self.settings[option] not in choices:
            raise InputError(
                f"the option {option} is one of {', '.join(choices)}, not {self.settings[option]!r}"
            )
        return choices[self.settings[option]]

    def count(self, option: str) -> int:
        if not self.settings[option].isdecimal():
            raise InputError(f"the option {option} is a whole number, not {self.settings[option]!r}")
        return int(self.settings[option])


def verdict_of(check: Callable[[Path], object], model: Model, *refusals: type[Exception]) -> Verdict:
    """The verdict of a consumer without diagnostic codes, which rejects by raising anything but a refusal."""
    path = model.path
    try:
        check(path)
    except Exception as error:
        if isinstance(error, (MemoryError, *refusals)):
            raise
        return Verdict(False, None, str(error).replace(f"{path.parent}/", ""))
    return Verdict(True)


def import_object(reference: str) -> Any:
    """`module` or `module:attribute`, which may also lie in the current directory."""
    sys.path.insert(0, os.getcwd())
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{reference!r} cannot be imported: {error}") from None
