"""The list of the profile `common`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.claims import common
from tools.publish.sphinx.tables import table


def common_uses(_: SphinxDirective) -> Iterator[nodes.Node]:
    rows = (
        (
            row.operator,
            ", ".join(map(str, row.versions)),
            _listed(
                {name: [type_[len("tensor(") : -1] for type_ in some] for name, some in row.types.items()}
            ),
            _listed(row.attributes),
            _code(row.operands),
        )
        for row in common.common_uses()
    )
    yield table(["Operator", "Versions", "Types", "Attributes", "Operands"], rows)


def _listed(values: Mapping[str, Sequence[object]]) -> str:
    return "; ".join(f"`{name}`: {_code(some)}" if some else f"`{name}`" for name, some in values.items())


def _code(values: Iterable[object]) -> str:
    return ", ".join(f"`{value}`" for value in values)
