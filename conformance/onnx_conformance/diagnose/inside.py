"""The verdict on a node that runs others: If, Loop, Scan, SequenceMap or the call of a function.

No protocol shows the values inside one. So the reference evaluator runs it, and the implementation is given
each inner node alone, on the inputs that it had there.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from onnx import GraphProto, ModelProto, NodeProto, helper

from onnx_conformance.arithmetic.enclosures import Operand, plain_value
from onnx_conformance.diagnose.asking import Asker
from onnx_conformance.diagnose.examples import Values
from onnx_conformance.diagnose.findings import Finding, NodeCase, NodeStatus
from onnx_conformance.diagnose.judging import NoResult, Oracle
from onnx_conformance.diagnose.reruns import Reruns
from onnx_conformance.diagnose.whole import WholeCheck, passes_for_rounding
from onnx_conformance.model.attributes import make_attribute
from onnx_conformance.model.domains import stored_domain
from onnx_conformance.model.excerpts import Excerpts
from onnx_conformance.model.walking import written
from onnx_conformance.operators.interpreter import Scope, Step
from onnx_conformance.values import Value


@dataclass(frozen=True, eq=False)
class _Visit:
    """The `number`th time that an inner node was evaluated."""

    step: Step
    number: int
    inputs: Values
    results: Values

    def __str__(self) -> str:
        return f"{self.step}" + (f" on its run {self.number}" if self.number > 1 else "")


@dataclass(frozen=True)
class Inspector:
    """`constants` names those of the main graph, which a subgraph may read."""

    asker: Asker
    oracle: Oracle
    ir_version: int
    constants: Collection[str]

    def judge(
        self, node: NodeProto, scope: Values, actual: Sequence[Value]
    ) -> tuple[Finding, NodeCase | None]:
        """The verdict on any node, and an inner node that is wrong."""
        bounded = self.oracle.judge(node, scope, actual)
        if not self.oracle.is_composite(node) or (bounded.verdict is NodeStatus.AGREES and not bounded.error):
            return bounded, None
        visits: list[_Visit] = []
        counts = Counter[Step]()

        def recording(step: Step, inner: Scope) -> list[Operand]:
            results = step.outputs(inner)
            counts[step] += 1
            # Runs 1, 2, 4, 8 and so on, so that a long loop costs few requests.
            if (
                counts[step].bit_count() == 1
                and step.proto.input
                and not self.oracle.is_composite(step.proto)
            ):
                inputs = {name: plain_value(inner[name]) for name in step.proto.input if name}
                named = zip(step.proto.output, map(plain_value, results), strict=False)
                visits.append(_Visit(step, counts[step], inputs, {n: value for n, value in named if n}))
            return results

        try:
            expectation = self.oracle.expect(node, scope, by=recording)
        except NoResult:
            return bounded, None
        doubtful, errors = [], dict[str, float]()
        for visit in visits:
            finding, case = self._alone(visit)
            located = replace(finding, message=f"inside it, {visit}: {finding.message}")
            if finding.verdict is NodeStatus.WRONG:
                return located, case
            if finding.verdict in (NodeStatus.SUSPICIOUS, NodeStatus.INCONCLUSIVE):
                doubtful.append(located)
            if finding.verdict.is_judged and passes_for_rounding(finding):
                errors |= {name: max(finding.error or 0.0, errors.get(name, 0.0)) for name in visit.results}
        if bounded.verdict is NodeStatus.WRONG or expectation.is_random:
            return bounded, None
        reruns = Reruns(self.oracle, [node], written(node), scope, errors=errors)
        together = WholeCheck(reruns, expectation.values, expectation.doubt).judge(actual)
        if together.verdict is NodeStatus.WRONG and not doubtful:
            message = f"no inner node is wrong alone, but {together.message}"
            return Finding(NodeStatus.SUSPICIOUS, message, together.error), None
        if not doubtful:
            return together, None
        worst = max(doubtful, key=lambda finding: finding.gravity)
        share = None if together.verdict is NodeStatus.WRONG else worst.share
        return replace(worst, error=together.error, share=share), None

    def _alone(self, visit: _Visit) -> tuple[Finding, NodeCase | None]:
        graph = visit.step.graph
        opsets = [helper.make_opsetid(stored_domain(d), v) for d, v in graph.environment.opsets.items()]
        excerpts = Excerpts(ModelProto(ir_version=self.ir_version, opset_import=opsets, graph=GraphProto()))
        node, oracle = _resolved(visit), self.oracle.importing(graph.environment.opsets)
        scope = {name: visit.inputs[name] for name in node.input if name}
        constants = {name for name in scope if name in self.constants or name in graph.initializers}
        actual = self.asker.alone(excerpts, node, scope, constants, visit.results)
        if isinstance(actual, Finding):
            return actual, None
        finding = oracle.judge(node, scope, actual)
        wrong = finding.verdict is NodeStatus.WRONG
        return finding, node_case(oracle, excerpts, node, scope, constants, actual) if wrong else None


def node_case(
    oracle: Oracle,
    excerpts: Excerpts,
    node: NodeProto,
    scope: Values,
    constants: Collection[str],
    actual: Sequence[Value] | None,
) -> NodeCase | None:
    """None if the reference evaluator has no result."""
    try:
        expectation = oracle.expect(node, scope, bounds=True)
    except NoResult:
        return None
    results = dict(zip(written(node), expectation.values, strict=True))
    model, feeds = excerpts.single(node, scope, constants, results)
    return NodeCase(model, feeds, expectation.outputs, None if actual is None else tuple(actual))


def _resolved(visit: _Visit) -> NodeProto:
    """The node with the attributes of its function's caller, and without the inputs that that omitted."""
    proto, caller = visit.step.proto, visit.step.graph.environment.caller
    node = NodeProto(op_type=proto.op_type, domain=proto.domain, name=proto.name, output=proto.output)
    takes_absent = proto.op_type in ("Identity", "OptionalHasElement")
    node.input.extend(
        name if takes_absent or visit.inputs.get(name) is not None else "" for name in proto.input
    )
    for attribute in proto.attribute:
        if not attribute.ref_attr_name:
            node.attribute.append(attribute)
        elif attribute.ref_attr_name in caller:
            node.attribute.append(
                make_attribute(attribute.name, caller[attribute.ref_attr_name], attribute.type)
            )
    return node
