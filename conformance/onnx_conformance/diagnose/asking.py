"""Putting a model, and models derived from it, to an implementation."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkstemp

import numpy as np
from google.protobuf.message import EncodeError
from onnx import ModelProto, NodeProto
from onnx.external_data_helper import ExternalDataInfo

from onnx_conformance.diagnose.examples import Example, Values
from onnx_conformance.diagnose.findings import Finding, NodeStatus
from onnx_conformance.diagnose.weights import external_initializers
from onnx_conformance.model.excerpts import Excerpts
from onnx_conformance.model.interface import output_names
from onnx_conformance.model.walking import written
from onnx_conformance.runner.connection import Connection, NoAnswer
from onnx_conformance.runner.requests import evaluation_request
from onnx_conformance.values import Value

_MOST_FOR_A_SETTING = 64  # elements of an operand that may be a shape, axes or scales
_TOO_LARGE = Finding(NodeStatus.UNJUDGED, "as a model of its own it is over protobuf's limit of 2 GB")


@dataclass(frozen=True)
class Asker:
    """Where there is no answer, a finding says why. With `file`, models go by way of that file."""

    connection: Connection
    file: Path | None = None

    def ask(
        self, model: bytes | Path, sets: Sequence[Values], outputs: Sequence[str]
    ) -> Sequence[list[Value]] | Finding:
        if self.file and isinstance(model, bytes):
            self.file.write_bytes(model)
            model = self.file
        try:
            return self.connection.outputs_for(evaluation_request(model, sets, outputs)).sets
        except NoAnswer as error:
            return Finding(NodeStatus.REFUSED if error.refused else NodeStatus.FAILED, str(error))

    def run(self, example: Example) -> Sequence[list[Value]] | Finding:
        return self.ask(example.model.SerializeToString(), example.sets, output_names(example.model))

    def showing(self, excerpts: Excerpts, nodes: Sequence[NodeProto], feeds: Values) -> Values | None:
        """The graph outputs and the results of these nodes, from one run; None if there is no such run."""
        try:
            model, names = excerpts.showing(name for node in nodes for name in written(node))
        except (EncodeError, ValueError):  # over protobuf's limit of 2 GB
            return None
        answer = self.ask(model, [feeds], names)
        if isinstance(answer, Finding) or len(answer[0]) != len(names):
            return None
        values = dict(zip(names, answer[0], strict=True))
        absent = (excerpts.types.get(name) for name, value in values.items() if value is None)
        return values if all(type_ and type_.HasField("optional_type") for type_ in absent) else None

    def alone(
        self, excerpts: Excerpts, node: NodeProto, scope: Values, constants: Collection[str], results: Values
    ) -> list[Value] | Finding:
        """Run one node. Some implementations take a shape or an axis only as an initializer."""
        known = {name for name in scope if name in constants}
        settings = {name for name, value in list(scope.items())[1:] if _may_be_setting(value)}
        for fixed in [known] + [known | settings] * (not settings <= known):
            try:
                model, feeds = excerpts.single(node, scope, fixed, results)
                answer = self.ask(model.SerializeToString(), [feeds], written(node))
            except EncodeError:
                return _TOO_LARGE
            if not isinstance(answer, Finding):
                return answer[0]
            if answer.verdict is not NodeStatus.REFUSED:
                break
        assert isinstance(answer, Finding)
        return answer


@contextmanager
def asker_for(connection: Connection, model: ModelProto, folder: Path | None) -> Iterator[Asker]:
    """Runtimes read external data only from a model's own folder, so derived models are written there."""
    connection.require("evaluate")
    files = {ExternalDataInfo(tensor).location for tensor in external_initializers(model)}
    if not files or folder is None:
        yield Asker(connection)
        return
    with ExitStack() as stack:
        if not os.access(folder, os.W_OK):
            source, folder = folder, Path(stack.enter_context(TemporaryDirectory(prefix="onnx-conformance-")))
            for name in files:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, folder / name)
        descriptor, name = mkstemp(".onnx", ".onnx-conformance-", folder)
        os.close(descriptor)
        stack.callback(os.unlink, name)
        yield Asker(connection, Path(name))


def _may_be_setting(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.ndim <= 1 and value.size <= _MOST_FOR_A_SETTING
