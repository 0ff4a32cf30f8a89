"""Execution providers. ONNX Runtime lists those that it was built with; only a session knows which load."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import onnxruntime
from onnxruntime import InferenceSession, SessionOptions

from onnx_conformance.errors import InputError
from onnx_conformance.evaluators.ort.tiny_models import declared, model, node
from onnx_conformance.values.types import FLOAT32

CPU = "CPUExecutionProvider"
_ALWAYS_REPORTED = ("use_tf32", "device_id")  # They decide results even where nobody has set them.


class Providers:
    """`options` are by provider. `library` is a plug-in that brings one. Raises InputError if one fails."""

    def __init__(
        self, names: Sequence[str], options: Mapping[str, Mapping[str, str]] | None = None, library: str = ""
    ) -> None:
        self.names = list(names)
        self._options = [dict((options or {}).get(name, {})) for name in names]
        built_in = onnxruntime.get_available_providers()
        self._devices = _plugged_in(library) if library else {}
        for name in names:
            if name not in built_in and name not in self._devices:
                known = ", ".join(dict.fromkeys([*self._devices, *built_in]))
                raise InputError(f"this ONNX Runtime has no {name!r}, only {known}")
        if library:
            self._check_plugged_in(library)
        self.settings = {} if self.names == [CPU] and not any(self._options) else self._ask()

    def attach(self, options: SessionOptions) -> None:
        """A plug-in is named in the options of a session, and any other provider when it opens."""
        for name, given in zip(self.names, self._options, strict=True):
            if name in self._devices:
                options.add_provider_for_devices(self._devices[name][:1], given)

    def open(self, source: bytes | Path, options: SessionOptions) -> InferenceSession:
        """Old releases ignore `enable_fallback`, and all go on without a provider that fails to load."""
        named = {} if self._devices else {"providers": self.names, "provider_options": self._options}
        session = InferenceSession(source, options, **named, enable_fallback=False)
        session.disable_fallback()
        if missing := [name for name in self.names if name not in session.get_providers()]:
            raise NotImplementedError(
                f"ONNX Runtime fell back from {missing[0]} to {session.get_providers()[0]}"
            )
        return session

    def _check_plugged_in(self, library: str) -> None:
        if not self._devices.keys() & set(self.names):
            raise InputError(f"{library} brings {', '.join(self._devices)}; name one in the option providers")
        if others := [name for name in self.names if name not in self._devices and name != CPU]:
            raise InputError(f"ONNX Runtime cannot use {others[0]} in one session with a plug-in")

    def _ask(self) -> dict[str, str]:
        """What a session says that it runs on."""
        x, y = (declared(name, FLOAT32, [2]) for name in "xy")
        options = SessionOptions()
        try:
            self.attach(options)
            session = self.open(model([node("Relu", ["x"], "y")], [x], y), options)
        except Exception as error:  # ONNX Runtime's exceptions have no narrower base
            raise InputError(f"a provider does not load here: {error}") from None
        settings = {
            f"{name}.{key}": value
            for name, given in zip(self.names, self._options, strict=True)
            for key, value in session.get_provider_options().get(name, {}).items()
            if key in given or key in _ALWAYS_REPORTED
        }
        for name in self._devices.keys() & set(self.names):
            device = self._devices[name][0].device
            settings["device"] = f"{device.vendor} {device.type.name}".strip()
        return settings


def _plugged_in(library: str) -> "dict[str, list[onnxruntime.OrtEpDevice]]":
    """The devices of each provider that a library brings."""
    if not hasattr(onnxruntime, "register_execution_provider_library"):
        raise InputError(f"plug-in providers need ONNX Runtime 1.23 or later, not {onnxruntime.__version__}")
    before = [device.ep_name for device in onnxruntime.get_ep_devices()]
    try:
        onnxruntime.register_execution_provider_library("plug-in", str(Path(library).absolute()))
    except Exception as error:
        raise InputError(f"the library {library} does not load: {error}") from None
    devices: dict[str, list[onnxruntime.OrtEpDevice]] = {}
    for device in onnxruntime.get_ep_devices():
        if device.ep_name not in before:
            devices.setdefault(device.ep_name, []).append(device)
    if not devices:
        raise InputError(f"the library {library} finds no device here")
    return devices
