"""Rules on the functions of a model, and on calls to them."""

from collections.abc import Iterator

from onnx import FunctionProto

from onnx_conformance.checker.cycles import components
from onnx_conformance.checker.findings import Diagnostic, finding, quoted
from onnx_conformance.checker.operators import find_operator
from onnx_conformance.checker.outline import Body, Outline, Site, listed, repeats
from onnx_conformance.checker.rules.nodes import filled_fields
from onnx_conformance.formats.escaping import plural
from onnx_conformance.model.walking import function_key


def check(outline: Outline) -> Iterator[Diagnostic]:
    functions = list(listed(outline.model, "functions"))
    for where, (_, name, _), first in repeats((where, function_key(f)) for where, f in functions):
        yield finding("function-duplicate", where, f"{quoted(name)} is already defined at {first}")
    declared: dict[Body, set[str]] = {}
    for body, (where, function) in zip(outline.function_bodies, functions, strict=True):
        declared[body] = {*function.attribute, *(default.name for default in function.attribute_proto)}
        yield from _declaration(where, function)
    for site in recursive_calls(outline):
        message = f"{quoted(site.body.root.proto.name)} reaches itself through {site}"
        yield finding("function-recursive", site.where, message)
    for site in outline.sites:
        if site.callee:
            yield from _call(site, site.callee, declared[site.callee])
        if (
            site.operator
            and site.body.opsets is not outline.opsets
            and outline.opsets.get(site.domain, 0) > 0
        ):
            other = find_operator(site.domain, site.operator.name, outline.opsets[site.domain])
            if other is None or other.version != site.operator.version:
                message = (
                    f"the function's imports select {site.operator}, and the model's {other or 'nothing'}"
                )
                yield finding("function-opset-conflict", site.where, message)
    for where, attribute, body in outline.attributes:
        if not attribute.ref_attr_name:
            continue
        reference = f"the attribute {quoted(attribute.name)} refers to {quoted(attribute.ref_attr_name)}"
        if body.root not in declared or where.rpartition(".")[2].startswith("attribute_proto"):
            yield finding("attribute-reference", where, f"{reference}, but is in no function body")
        elif attribute.ref_attr_name not in declared[body.root]:
            yield finding("attribute-reference", where, f"{reference}, which its function does not declare")
        elif filled_fields(attribute):
            yield finding("attribute-reference", where, f"{reference}, and has a value as well")


def recursive_calls(outline: Outline) -> list[Site]:
    calls = [(site, site.body.root, site.callee) for site in outline.sites if site.callee]
    component = components((caller, callee) for _, caller, callee in calls)
    return [site for site, caller, callee in calls if component[caller] is component[callee]]


def _declaration(where: str, function: FunctionProto) -> Iterator[Diagnostic]:
    if not function.name:
        yield finding("name-empty", where, "the function has no name")
    plain = list(listed(function, "attribute", where))
    yield from (
        finding("name-empty", place, "the attribute has no name") for place, name in plain if not name
    )
    defaults = [(place, default.name) for place, default in listed(function, "attribute_proto", where)]
    for place, name, first in repeats(plain + defaults):
        yield finding("function-attribute-duplicate", place, f"{quoted(name)} is already declared at {first}")


def _call(site: Site, callee: Body, attributes: set[str]) -> Iterator[Diagnostic]:
    for side, names in (("input", site.inputs), ("output", site.outputs)):
        if len(names) > (limit := len(getattr(callee.proto, side))):
            message = f"{site} has {plural(len(names), side)}, and its function has {limit}"
            yield finding("function-call", site.where, message)
    for where, attribute in listed(site.node, "attribute", site.where):
        if attribute.name and attribute.name not in attributes:
            yield finding("function-call", where, f"the function has no attribute {quoted(attribute.name)}")
