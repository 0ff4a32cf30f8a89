"""Judging the models that a producer emitted."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import Json, claim, model, vector

_BASE, _STRICT = claim("base", "producer"), claim("strict", "producer")
_CALL = "y = local.F(x)"


def _model(
    nodes: str = "y = Relu(x)", ir_version: int = 10, imports: str = '"": 21', function: str = ""
) -> str:
    header = f"<ir_version: {ir_version}, opset_import: [{imports}]>"
    return model(f"{header} main (float[2] x) => (float[2] y) {{ {nodes} }} {function}")


def _judged(
    name: str, purpose: str, emitted: str, outcome: str, rule: str = "", claimed: Json = _STRICT
) -> Vector:
    expect = {"outcome": outcome, **({"deviation": {"rule": rule}} if rule else {})}
    return vector(
        f"producer/{name}",
        purpose,
        "producer.outcome",
        "produce",
        {"claim": claimed, "model": emitted},
        expect,
    )


def vectors() -> Iterator[Vector]:
    yield _judged("at_the_claim", "A model can have the claimed versions.", _model(), "pass")
    yield _judged(
        "below_the_claim", "It can have earlier ones.", _model(ir_version=7, imports='"": 13'), "pass"
    )
    yield _judged("warning", "A warning fails nothing.", _model(imports='"": 21, "": 21'), "pass")
    yield _judged(
        "custom_domain", "A custom domain needs no claim.", _model(imports='"": 21, "a.b": 1'), "pass"
    )
    undefined, disordered = _model("y = Relu(ghost)"), _model("y = Relu(t) t = Neg(x)")
    yield _judged("base_error", "An error fails.", undefined, "fail", "diagnostic.value-undefined", _BASE)
    yield _judged(
        "strict_error", "The profile strict has this rule.", disordered, "fail", "diagnostic.node-order"
    )
    yield _judged("error_of_another_profile", "The profile base lacks it.", disordered, "pass", claimed=_BASE)
    yield _judged(
        "later_ir_version", "The claim has IR version 10.", _model(ir_version=11), "fail", "select.ir-version"
    )
    yield _judged(
        "later_opset", "The claim has operator set 21.", _model(imports='"": 22'), "fail", "select.opset"
    )
    unclaimed = _model(imports='"": 21, "ai.onnx.ml": 1')
    yield _judged("unclaimed_domain", "The claim lacks ai.onnx.ml.", unclaimed, "fail", "select.opset")
    function = '<domain: "local", opset_import: ["": 22]> F (a) => (b) { b = Relu(a) }'
    calling = _model(_CALL, imports='"": 21, "local": 1', function=function)
    yield _judged("later_opset_in_a_function", "A function's imports count.", calling, "fail", "select.opset")
    far = claim("strict", "producer", ir_version=99)
    yield _judged(
        "beyond_the_limits", "No rule is known for IR version 99.", _model(ir_version=99), "error", "", far
    )
