"""Rules on nodes and attributes that need no types."""

from collections.abc import Iterator, Sequence

from onnx import AttributeProto

from onnx_conformance.checker.findings import Diagnostic, finding, quoted
from onnx_conformance.checker.operators import Operator
from onnx_conformance.checker.outline import Outline, Site, listed, repeats
from onnx_conformance.checker.rules.control import signature_problems
from onnx_conformance.formats.escaping import plural
from onnx_conformance.model.catalogue import formal_at, history, newest_opsets

VALUE_FIELDS: dict[str, int] = {
    "f": AttributeProto.FLOAT,
    "i": AttributeProto.INT,
    "s": AttributeProto.STRING,
    "t": AttributeProto.TENSOR,
    "g": AttributeProto.GRAPH,
    "sparse_tensor": AttributeProto.SPARSE_TENSOR,
    "tp": AttributeProto.TYPE_PROTO,
    "floats": AttributeProto.FLOATS,
    "ints": AttributeProto.INTS,
    "strings": AttributeProto.STRINGS,
    "tensors": AttributeProto.TENSORS,
    "graphs": AttributeProto.GRAPHS,
    "sparse_tensors": AttributeProto.SPARSE_TENSORS,
    "type_protos": AttributeProto.TYPE_PROTOS,
}
_MESSAGES = {VALUE_FIELDS[name] for name in ("t", "g", "sparse_tensor", "tp")}
_UNBOUNDED = 2**31 - 1


def filled_fields(attribute: AttributeProto) -> list[str]:
    return [member.name for member, _ in attribute.ListFields() if member.name in VALUE_FIELDS]


def type_name(code: int) -> str:
    return str(AttributeProto.AttributeType.Name(code))


def check(outline: Outline) -> Iterator[Diagnostic]:
    said = set()  # what is wrong with an operator is said once for the graph, and once for each function
    for site in outline.sites:
        if site.operator is None or site.operator.deprecated:
            code, message = _why_no_operator(site)
            key = (site.body.root, site.domain, code == "domain-not-imported" or site.node.op_type)
            if code and key not in said:
                said.add(key)
                yield finding(code, site.where, message)
        if site.operator:
            yield from _operands(site, site.operator)
            yield from _attributes(site, site.operator)
        if site.subgraphs:
            yield from (finding("subgraph-signature", *problem) for problem in signature_problems(site))
        if len(site.node.attribute) > 1:
            given = ((where, a.name) for where, a in listed(site.node, "attribute", site.where) if a.name)
            for where, name, _ in repeats(given):
                yield finding("attribute-duplicate", where, f"{site} gives {quoted(name)} more than once")
    for where, attribute, _ in outline.attributes:
        if problem := _malformation(attribute, outline.ir_version):
            yield finding("attribute-malformed", where, f"the attribute {quoted(attribute.name)} {problem}")


def _why_no_operator(site: Site) -> tuple[str, str]:
    """The code, if any, for a node that has no current operator behind it."""
    name, domain, opset = site.node.op_type, site.domain, site.body.opsets.get(site.domain)
    if opset is None:
        owner = "function" if site.body.root.role == "function" else "model"
        return (
            "domain-not-imported",
            f"{site} is in the domain {quoted(domain)}, which the {owner} does not import",
        )
    if site.callee or opset < 1:
        return "", ""
    if site.operator:
        return "op-deprecated", f"{name} is deprecated from version {site.operator.version} of {domain}"
    if not name:
        return "op-unknown", "the node names no operator"
    if site.domain not in newest_opsets():
        return (
            "op-unchecked",
            f"{quoted(name)} of the domain {quoted(domain)} has no definition to check against",
        )
    if versions := history().get((site.domain, name)):
        since = versions[0].version
        return "op-not-in-version", f"{name} came with version {since} of {domain}, and {opset} is imported"
    alike = [(home, known) for home, known in history() if known.lower() == name.lower()]
    hint = f"; {alike[0][0]} has {alike[0][1]}" if alike else ""
    return "op-unknown", f"{domain} has no operator {quoted(name)}{hint}"


def _operands(site: Site, operator: Operator) -> Iterator[Diagnostic]:
    for side, names, parameters, counts in (
        ("input", site.inputs, operator.inputs, operator.input_counts),
        ("output", site.outputs, operator.outputs, operator.output_counts),
    ):
        if len(names) not in counts:
            message = f"{site} has {plural(len(names), side)}, and {operator} has {_span(counts)}"
            yield finding(f"{side}-count", site.where, message)
        if "" not in names or (operator.name, side) == ("Gradient", "output"):  # its text lets any be skipped
            continue
        for index, name in enumerate(names):
            parameter = formal_at(parameters, index)
            if not name and parameter and not parameter.optional:
                message = f"{site} leaves out its {side} {parameter.name}, which is not optional"
                yield finding("required-io-empty", f"{site.where}.{side}[{index}]", message)


def _span(counts: Sequence[int]) -> str:
    if counts[-1] == _UNBOUNDED:
        return f"at least {counts[0]}"
    return " or ".join(map(str, counts)) if len(counts) < 3 else f"{counts[0]} to {counts[-1]}"


def _attributes(site: Site, operator: Operator) -> Iterator[Diagnostic]:
    given = set()
    for index, attribute in enumerate(site.node.attribute):
        given.add(attribute.name)
        wanted, where = operator.attributes.get(attribute.name), f"{site.where}.attribute[{index}]"
        if wanted is None and attribute.name:
            yield finding("attribute-unknown", where, f"{operator} has no attribute {quoted(attribute.name)}")
        elif wanted and attribute.type not in (wanted, AttributeProto.UNDEFINED):
            message = (
                f"{attribute.name} of {operator} is {type_name(wanted)}, not {type_name(attribute.type)}"
            )
            yield finding("attribute-type", where, message)
    for name in operator.required:
        if name not in given:
            yield finding("attribute-missing", site.where, f"{site} lacks {name}, which {operator} requires")


def _malformation(attribute: AttributeProto, ir_version: int) -> str | None:
    filled = filled_fields(attribute)
    if attribute.type == AttributeProto.UNDEFINED:
        return None if ir_version < 2 and len(filled) < 2 else "has no valid type"
    if stray := [name for name in filled if VALUE_FIELDS[name] != attribute.type]:
        return f"has the type {type_name(attribute.type)}, but a value in the field {stray[0]}"
    if attribute.type in _MESSAGES and not filled and not attribute.ref_attr_name:
        return f"has the type {type_name(attribute.type)}, but no value"
    return None
