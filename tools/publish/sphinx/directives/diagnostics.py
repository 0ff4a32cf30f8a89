"""The diagnostic codes, each rendered from the checker's table as a requirement."""

from itertools import groupby

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.checker.codes import RULES, Rule
from tools.gate import records


def diagnostic_codes(directive: SphinxDirective) -> list[nodes.Node]:
    titles = {id_: question.title for id_, question in records.questions().items()}
    parts = []
    for group, rules in groupby(RULES.values(), key=lambda rule: rule.group):
        parts += [f"## {group}", *(_requirement(rule, titles) for rule in rules)]
    return directive.parse_text_to_nodes("\n\n".join(parts), allow_section_headings=True)


def _requirement(rule: Rule, questions: dict[str, str]) -> str:
    sources = [f"Part 1, {rule.part1}" if rule.part1 else "upstream only", rule.upstream]
    facts = f"Source: {'; '.join(filter(None, sources))}."
    if rule.question in questions:
        facts += f" See *{questions[rule.question]}* in {{clause}}`annex-questions`."
    return "\n".join(
        [
            f"```{{requirement}} {rule.severity.capitalize()} of the profile {rule.profile}",
            f":id: {rule.requirement}",
            "",
            rule.rule,
            f"A validating consumer SHALL report a breach of this rule as the {rule.severity} of this code.",
            "",
            facts,
            "```",
        ]
    )
