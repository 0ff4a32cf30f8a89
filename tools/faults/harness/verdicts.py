"""Harnesses that give a verdict on too little, believe the impossible, or misjudge a producer."""

from onnx_conformance.checker import producer
from onnx_conformance.claims import files, reach
from onnx_conformance.reports import contradictions, report, statement, validation, verdict
from tools.faults.harness.fault import slipping

_claim, _reach, _report = slipping("check", files), slipping("check", reach), slipping("check", report)
_verdict, _summary = slipping("check", verdict), slipping("check", validation)
_content = slipping("check", contradictions)
_producer, _statement = slipping("produce", producer), slipping("statement", statement)
_words = slipping("statement", verdict)

FAULTS = (
    _claim(
        "claim.least-opset", "the first version left out", "< profile.least_opset", "<= profile.least_opset"
    ),
    _claim(
        "claim.least-opset", "one version too early", "< profile.least_opset", "< profile.least_opset - 1"
    ),
    _claim(
        "claim.no-exclusions",
        "one exclusion let through",
        "if claim.exclusions and",
        "if claim.exclusions[1:] and",
    ),
    _reach(
        "report.ir-version", "the limit left out", "claim.ir_version > NEWEST", "claim.ir_version >= NEWEST"
    ),
    _reach("report.opsets", "one limit for all domains", "version > NEWEST_OPSETS[domain]", "version > 29"),
    _reach(
        "report.opsets",
        "only ai.onnx has a limit",
        "sorted(claim.opsets.items())",
        "sorted(claim.opsets.items())[:1]",
    ),
    _reach("report.untried", "the claimed version not owed", "int(version) <= claim", "int(version) < claim"),
    _reach("report.untried", "informative vectors make a debt", "and not vector.informative", ""),
    _reach(
        "report.untried", "an acceptance tries a rule", "applies and not name.startswith(ACCEPTS)", "applies"
    ),
    _reach(
        "report.untried",
        "an excluded vector tries a rule",
        "if claim.conformance_class == EVALUATING else ()",
        "",
    ),
    _reach("report.untried", "every rule applies everywhere", "APPLIES_FROM.get(subject, LOWEST)", "LOWEST"),
    _verdict("report.evidence", "a tenth is too little", '"unsupported"] > 9 *', '"unsupported"] >= 9 *'),
    _verdict(
        "report.evidence",
        "a gap hides a failure",
        'if totals["fail"] or totals["error"]',
        'if not gaps and (totals["fail"] or totals["error"])',
    ),
    _verdict(
        "report.evidence",
        "gaps count only beside exclusions",
        "if gaps:",
        'if gaps and totals["unsupported"]:',
    ),
    _summary(
        "report.beyond",
        "checked only where it is given",
        '("beyond_limits" in document) != bool',
        '("beyond_limits" in document) > bool',
    ),
    _verdict("report.share", "rounded down", "(2000 * excluded + selected)", "(2000 * excluded)"),
    _summary("report.share", "checked only where it is given", "None if owed else share", "share"),
    _report("report.edition-1", "limits applied to it", "edition and not self.on_edition_1", "edition"),
    _report("report.edition-1", "gaps counted against it", "{} if self.on_edition_1 else gaps_in", "gaps_in"),
    _content("report.source", "any folder is foreign", "run.vectors == INSTALLED_UPSTREAM", "run.vectors"),
    _content(
        "report.origin",
        "the sense reversed",
        "run.probed and run.claim_file",
        "not run.probed and run.claim_file",
    ),
    _content("report.unsent", "probing forgotten", "result.refused != report.run.probed", "result.refused"),
    _content(
        "report.predecessors", "only the first looked up", "result.after or ()", "(result.after or ())[:1]"
    ),
    _content(
        "report.rule", "any class's rule will do", "in _RULES_OF_CLASS[claim.conformance_class]", "in RULES"
    ),
    _content("report.count", "not all can fail", "failed > total", "failed >= total"),
    _content("report.count", "zero taken for absent", "if failed is not None and", "if failed and"),
    _content(
        "report.place",
        "data sets counted from 1",
        "if deviation.data_set >= len",
        "if deviation.data_set + 1 >= len",
    ),
    _content("report.place", "an index can equal its extent", "int.__lt__", "int.__le__"),
    _content("report.place", "the rank not compared", "and len(index) == len(shape)", ""),
    _producer("producer.outcome", "a warning fails", 'if diagnostic.severity == "error"', ""),
    _producer("producer.outcome", "always strict", "path.parent, claim.profile", 'path.parent, "strict"'),
    _producer(
        "producer.outcome", "functions not read", "for body in outline.function_bodies", "for body in ()"
    ),
    _producer(
        "producer.outcome",
        "an unclaimed domain is free",
        "claim.opsets.get(domain, 0)",
        "claim.opsets.get(domain, version)",
    ),
    _producer("producer.outcome", "a refusal is a failure", "Outcome.ERROR", "Outcome.FAIL"),
    _statement(
        "statement.cites", "the edition by name alone", "describe_package(report)", "report.package.edition"
    ),
    _statement("statement.cites", "the day alone", '"Date": run.date', '"Date": run.date[:10]'),
    _words(
        "statement.share",
        "no share beside a failure",
        'totals["unsupported"] and not bars',
        "verdict is Conformance.CONFORMS_WITH_EXCLUSIONS",
    ),
    _words(
        "statement.share",
        "a share of the passes",
        '= totals["unsupported"], sum(totals.values())',
        '= totals["unsupported"], totals["pass"]',
    ),
)
