"""Rules on names: what is defined, where it is visible, and in which order."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from onnx_conformance.checker.cycles import components
from onnx_conformance.checker.findings import Diagnostic, finding, quoted
from onnx_conformance.checker.outline import Body, Outline, Site, listed, repeats
from onnx_conformance.formats.escaping import plural

_GIVEN = -1  # the position of an input or initializer: before every node

Definitions = dict[Body, dict[str, int]]


class _Read(NamedTuple):
    """The node at `reader` needs the one at `producer`, since `site` (itself or inside it) reads `name`."""

    reader: int
    producer: int
    site: Site
    name: str


def check(outline: Outline) -> Iterator[Diagnostic]:
    defined: Definitions = {}
    reads: dict[Body, list[_Read]] = defaultdict(list)
    for body in outline.bodies:  # an enclosing graph comes before its subgraphs
        yield from _define(body, defined)
        yield from _resolve(body, defined, reads)
        yield from _labels(body)
        yield from _style(body, defined[body])
    for body, edges in reads.items():
        yield from _order(body, edges)
    for where, attribute, _ in outline.attributes:
        if not attribute.name:
            yield finding("name-empty", where, "the attribute has no name")
    graphs = ((b.where, b.proto.name) for b in outline.bodies if b.role != "function" and b.proto.name)
    if again := list(repeats(graphs)):
        where, name, first = again[0]
        more = f" (and {plural(len(again) - 1, 'more such graph')})" if again[1:] else ""
        yield finding("name-style", where, f"the graph at {first} is also named {quoted(name)}{more}")


def _definitions(body: Body) -> Iterator[tuple[str, str, int]]:
    """The place, name and position of each definition. The default of an input is none."""
    inputs = body.names("input")
    yield from ((where, name, _GIVEN) for where, name in inputs)
    without_default = {name for _, name in inputs if name}
    for where, name, _ in body.initializers():
        if name in without_default:
            without_default.remove(name)
        else:
            yield where, name, _GIVEN
    for site in body.sites:
        for index, name in enumerate(site.outputs):
            if name:
                yield f"{site.where}.output[{index}]", name, site.position


def _define(body: Body, defined: Definitions) -> Iterator[Diagnostic]:
    positions = defined[body] = {}
    places: dict[str, str] = {}
    for where, name, position in _definitions(body):
        if not name:
            yield finding("name-empty", where, "the value has no name")
        elif name in positions:
            yield finding("value-redefined", where, f"{quoted(name)} is already defined at {places[name]}")
        else:
            positions[name], places[name] = position, where
            if body.role == "subgraph" and (outer := _visible_outside(body, name, defined)):
                yield finding(
                    "name-shadowed", where, f"{quoted(name)} hides a value of the same name in {outer.where}"
                )


def _visible_outside(body: Body, name: str, defined: Definitions) -> Body | None:
    while body.parent:
        if defined[body.parent].get(name, body.holder) < body.holder:
            return body.parent
        body = body.parent
    return None


def _resolve(body: Body, defined: Definitions, reads: dict[Body, list[_Read]]) -> Iterator[Diagnostic]:
    for site in body.sites:
        for index, name in enumerate(site.inputs):
            if name and not _record_read(site, name, defined, reads):
                message = f"{site} reads {quoted(name)}, which nothing in its scope defines"
                yield finding("value-undefined", f"{site.where}.input[{index}]", message)
    for where, name in body.names("output"):
        if not name:
            yield finding("name-empty", where, "the output has no name")
        elif name not in defined[body]:
            if not _visible_outside(body, name, defined):
                yield finding("output-undefined", where, f"nothing defines the output {quoted(name)}")
            elif body.role == "subgraph":
                message = f"the output {quoted(name)} belongs to an outer graph; pass it through an Identity"
                yield finding("output-undefined", where, message)


def _record_read(site: Site, name: str, defined: Definitions, reads: dict[Body, list[_Read]]) -> bool:
    """Note the dependency on the innermost definition that comes in time, or else on the innermost of all."""
    late: tuple[Body, _Read] | None = None
    scope: Body | None = site.body
    reader = site.position
    while scope:
        if name in defined[scope]:
            read = _Read(reader, defined[scope][name], site, name)
            if read.producer < reader:
                reads[scope].append(read)
                return True
            late = late or (scope, read)
        reader, scope = scope.holder, scope.parent
    if late:
        reads[late[0]].append(late[1])
    return late is not None


def _order(body: Body, reads: list[_Read]) -> Iterator[Diagnostic]:
    early = [read for read in reads if read.producer >= read.reader]
    component = components((read.reader, read.producer) for read in reads) if early else {}
    reported = set()
    for reader, producer, site, name in early:
        if component[reader] != component[producer]:
            message = f"{site} reads {quoted(name)} before {body.sites[producer].where} produces it"
            yield finding("node-order", site.where, message)
        elif component[reader] not in reported:
            reported.add(component[reader])
            yield finding("graph-cycle", site.where, f"{site} depends on itself, through {quoted(name)}")


def _labels(body: Body) -> Iterator[Diagnostic]:
    described = [(where, info.name) for where, info in listed(body.proto, "value_info", body.where)]
    for where, name in described:
        if not name:
            yield finding("name-empty", where, "the entry names no value")
    for where, name, first in repeats(entry for entry in described if entry[1]):
        yield finding("value-info-duplicate", where, f"{quoted(name)} is already described at {first}")
    for where, name, first in repeats((site.where, site.node.name) for site in body.sites if site.node.name):
        yield finding("node-name-duplicate", where, f"the node at {first} is also named {quoted(name)}")


def _style(body: Body, values: dict[str, int]) -> Iterator[Diagnostic]:
    """One warning for a whole graph, since exporters write thousands of such names."""
    names = [*values, *(site.node.name for site in body.sites)]
    names += [body.proto.name] if body.role != "function" else []
    names += [dim.dim_param for _, info in body.declarations() for dim in info.type.tensor_type.shape.dim]
    odd = list(dict.fromkeys(name for name in names if name and not (name.isascii() and name.isidentifier())))
    if odd:
        more = f" (and {plural(len(odd) - 1, 'more such name')})" if odd[1:] else ""
        yield finding("name-style", body.where, f"{quoted(odd[0])} is no C identifier{more}")
