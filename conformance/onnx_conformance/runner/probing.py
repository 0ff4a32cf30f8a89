"""Finding the highest IR version and operator sets that an implementation loads, by asking it."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from onnx import ModelProto, helper

from onnx_conformance.claims.claim import EVALUATING, VALIDATING, Claim
from onnx_conformance.claims.profiles import PROFILES
from onnx_conformance.corpus.validation import Specimen, laid_out
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.model.catalogue import release_ir_version
from onnx_conformance.model.domains import DEFAULT_DOMAIN, ML_DOMAIN, stored_domain
from onnx_conformance.model.limits import NEWEST_IR_VERSION, NEWEST_OPSETS
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.replies import Failed, Outputs, Reply, Verdict
from onnx_conformance.runner.requests import evaluation_request, validation_request
from onnx_conformance.values.types import BY_NAME, FLOAT32, ElementType

# Operators that exist in every version of their domain. A version loads if any one of them does.
_SIMPLE = {DEFAULT_DOMAIN: ("Relu", "Identity", "Neg"), ML_DOMAIN: ("Binarizer", "Normalizer")}
_COMMON_OPSET = 13  # tried early, so that an operator proves itself before newer versions crash it
_PATIENCE = 2  # crashes or hangs after which an operator that has never loaded is left alone
# For a device without float32. Each is tried at a few operator sets only, since a slow target may have none.
_OTHER_TYPES = ("float16", "bfloat16", "int8", "uint8", "int32", "float64")


def probe_claim(connection: Connection, conformance_class: str, profile: str) -> Claim:
    """A claim with no exclusions. Where nothing simple loads, it says so and names the newest versions."""
    opsets = dict(NEWEST_OPSETS)
    owed = PROFILES[conformance_class][profile]
    if owed.only_domain:
        opsets = {DEFAULT_DOMAIN: opsets[DEFAULT_DOMAIN]}
    claim = Claim(conformance_class, profile, NEWEST_IR_VERSION, opsets)
    if connection.folder:
        return claim
    connection.require("evaluate" if conformance_class == EVALUATING else "validate")
    probe = _Probe(connection, conformance_class)
    claim = probe.default_domain(claim)
    if (loads := claim.opsets[DEFAULT_DOMAIN]) < owed.least_opset:
        raise InputError(
            f"the profile {profile} begins at operator set {owed.least_opset}, and none after {loads} loads"
        )
    if ML_DOMAIN in opsets:
        loading = probe.first_loading(ML_DOMAIN, _down(opsets[ML_DOMAIN], 0), claim)
        claim = replace(claim, opsets={**claim.opsets, ML_DOMAIN: loading or opsets[ML_DOMAIN]})
    if conformance_class == VALIDATING:
        claim = replace(claim, rejection_only=not probe.gives_codes(claim))
    return claim


class _Probe:
    def __init__(self, connection: Connection, conformance_class: str) -> None:
        self._connection, self._class = connection, conformance_class
        self._failures: Counter[str] = Counter()
        self._proven: set[str] = set()
        self._type = FLOAT32
        self._complaint = ""

    def default_domain(self, newest: Claim) -> Claim:
        """The two limits are sought apart, since a runtime may refuse a model for its IR version alone."""
        last = newest.opsets[DEFAULT_DOMAIN]
        anchor = self.first_loading(DEFAULT_DOMAIN, [last, _COMMON_OPSET, *_down(last, 0)], newest)
        for name in _OTHER_TYPES if self._class == EVALUATING else ():
            if anchor is None:
                self._type = BY_NAME[name]
                self._failures = Counter(dict.fromkeys(_SIMPLE[DEFAULT_DOMAIN], _PATIENCE - 1))
                anchor = self.first_loading(DEFAULT_DOMAIN, [_COMMON_OPSET, 14, 11, 9], newest)
        if anchor is None:
            self._type = FLOAT32
            tried = " or ".join(_SIMPLE[DEFAULT_DOMAIN])
            warning = f"no model of one {tried} loads, so the newest operator sets are assumed"
            print(
                one_line(f"warning: {warning}. The first reply was: {self._complaint}", 600), file=sys.stderr
            )
            return newest
        least = release_ir_version(DEFAULT_DOMAIN, anchor)
        higher = _down(newest.ir_version, least)
        ir_version = next(
            (ir for ir in higher if self._loads(DEFAULT_DOMAIN, {DEFAULT_DOMAIN: anchor}, ir)), least
        )
        claim = replace(newest, ir_version=max(ir_version, 3))
        opset = self.first_loading(DEFAULT_DOMAIN, _down(last, anchor), claim) or anchor
        return replace(claim, opsets={**claim.opsets, DEFAULT_DOMAIN: opset})

    def first_loading(self, domain: str, versions: Iterable[int], claim: Claim) -> int | None:
        """Each version is tried with the IR version that a run on this claim would give it."""
        for version in versions:
            opsets = {DEFAULT_DOMAIN: claim.opsets[DEFAULT_DOMAIN], domain: version}
            released = max(4, *(release_ir_version(*imported) for imported in opsets.items()))
            if self._loads(domain, opsets, min(released, claim.ir_version)):
                return version
        return None

    def gives_codes(self, claim: Claim) -> bool:
        model = _model(
            DEFAULT_DOMAIN, "Relu", {DEFAULT_DOMAIN: claim.opsets[DEFAULT_DOMAIN]}, claim.ir_version
        )
        model.graph.node[0].input[0] = "undefined"
        reply = self._ask(model)
        return isinstance(reply, Verdict) and reply.diagnostics is not None

    def _loads(self, domain: str, opsets: Mapping[str, int], ir_version: int) -> bool:
        for operator in _SIMPLE[domain]:
            if operator in self._proven or self._failures[operator] < _PATIENCE:
                reply = self._ask(_model(domain, operator, opsets, ir_version, self._type))
                if isinstance(reply, Outputs) or (isinstance(reply, Verdict) and reply.valid):
                    self._proven.add(operator)
                    return True
                self._failures[operator] += isinstance(reply, Failed)
                self._complaint = self._complaint or reply.message
        return False

    def _ask(self, model: ModelProto) -> Reply:
        if self._class == EVALUATING:
            inputs = {"x": np.array([[1, 2]], self._type.dtype)}
            return self._connection.ask(evaluation_request(model.SerializeToString(), [inputs], ["y"]))
        with laid_out(Specimen(model.SerializeToString())) as path:
            return self._connection.ask(validation_request(path))


def _down(first: int, stop: int) -> range:
    return range(first, stop, -1)


def _model(
    domain: str, operator: str, opsets: Mapping[str, int], ir_version: int, type_: ElementType = FLOAT32
) -> ModelProto:
    x, y = (helper.make_tensor_value_info(name, type_.code, [1, 2]) for name in "xy")
    node = helper.make_node(operator, ["x"], ["y"], domain=stored_domain(domain))
    graph = helper.make_graph([node], "probe", [x], [y])
    imports = [helper.make_opsetid(stored_domain(name), version) for name, version in opsets.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=ir_version)
