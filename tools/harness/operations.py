"""What our harness answers to each test: a function from a vector's `given` to its `expect`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from onnx_conformance.checker.producer import judge_produced_model
from onnx_conformance.claims.claim import load_claim
from onnx_conformance.claims.drafting import draft_exclusions
from onnx_conformance.claims.evidence import Refusal
from onnx_conformance.claims.files import claim_problems
from onnx_conformance.claims.selection import select
from onnx_conformance.corpus.edition import edition_breaches
from onnx_conformance.corpus.file_rules import vector_file_problems
from onnx_conformance.corpus.filters import Shard
from onnx_conformance.corpus.manifest import Manifest, corpus_digest, load_entry, load_errata, load_manifest
from onnx_conformance.corpus.validation import Specimen, laid_out, load_case
from onnx_conformance.corpus.vector import Vector, content_digest, load_vector
from onnx_conformance.formats.canonical import canonical_json
from onnx_conformance.formats.problems import Problem
from onnx_conformance.formats.schemas import FindProblems, format_of
from onnx_conformance.formats.strict_json import JsonError, parse_json
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.deviation import Deviation, store_deviation
from onnx_conformance.judge.tolerances import Expected, load_expected
from onnx_conformance.model.features import load_features
from onnx_conformance.model.reading import parse_model
from onnx_conformance.reports.report import load_report
from onnx_conformance.reports.statement import render_statement
from onnx_conformance.reports.validation import report_problems
from onnx_conformance.runner import replies, requests, wire
from onnx_conformance.runner.outcomes import evaluation_result, validation_result
from onnx_conformance.values import Value
from onnx_conformance.values.proto import tensor_from_proto
from onnx_conformance.values.stored import decode_bytes, load_value
from tools.harness.listing import listing
from tools.harness.publication import publish

Json: TypeAlias = dict[str, Any]  # each test has a form of its own, which the schema of vectors defines
Operation: TypeAlias = Callable[[Json], Json]


def read(given: Json) -> Json:
    try:
        return {"canonical": canonical_json(parse_json(decode_bytes(given["text"]))).decode()}
    except JsonError as error:
        return {"refusal": error.requirement}


def digest(given: Json) -> Json:
    return {"digest": content_digest(given["value"])}


def edition_digest(given: Json) -> Json:
    return {"digest": corpus_digest(map(load_vector, given["vectors"]))}


def succession(given: Json) -> Json:
    published = Manifest("published", "", tuple(map(load_entry, given["published"])))
    breaches = edition_breaches(published, map(load_entry, given["vectors"]), load_errata(given))
    return {"breaches": sorted({breach.id for breach in breaches})}


def decode(given: Json) -> Json:
    return {"listing": listing(load_value(given["value"]))}


def problems_of(given: Json) -> list[Problem]:
    """Everything that is wrong with the document of a `check` test."""
    document = given["document"]
    manifests = {stored["digest"]: load_manifest(stored) for stored in given.get("manifests", ())}
    held = [replace(_vector(stored), id=stored["id"]) for stored in given.get("vectors", ())]
    checks: dict[str, FindProblems] = {
        "vectors": vector_file_problems,
        "claim": claim_problems,
        "report": lambda report: report_problems(report, manifests.get, lambda _: held),
    }
    try:
        return checks[format_of(document, [given["as"]])](document)
    except JsonError as error:
        return [Problem("$", error.requirement, error.cause)]


def refusal_for(problems: Iterable[Problem]) -> Json:
    """A vector breaks one requirement only, so an answer that names two matches no `expect`."""
    broken = sorted({problem.requirement for problem in problems})
    return {"refusal": " and ".join(broken)} if broken else {"accepted": True}


def check(given: Json) -> Json:
    return refusal_for(problems_of(given))


def operands_of(given: Json) -> tuple[list[Value], list[Expected]]:
    """The actual and the expected outputs of a `compare` test."""
    return list(map(load_value, given["actual"])), list(map(load_expected, given["expected"]))


def outcome_for(deviation: Deviation | None) -> Json:
    return {"outcome": "fail", "deviation": store_deviation(deviation)} if deviation else {"outcome": "pass"}


def compare(given: Json) -> Json:
    return outcome_for(compare_outputs(*operands_of(given)))


def outcome(given: Json) -> Json:
    answers = [_reply(stored) for stored in given["replies"]]
    if given["kind"] == "evaluation":
        result = evaluation_result("", _vector(given).data_sets, answers[0])
    else:
        result = validation_result(
            "", load_case(given["content"]), answers, given.get("rejection_only", False)
        )
    return outcome_for(result.deviation) | {"outcome": result.outcome.value, "refused": result.refused}


def selection(given: Json) -> Json:
    chosen = select(load_claim(given["claim"]), map(load_entry, given["vectors"]))
    return {"sent": [e.id for e in chosen.sent], "unsupported": [e.id for e in chosen.excluded]}


def shard(given: Json) -> Json:
    entry, count = load_entry({"id": given["id"], "kind": "evaluation"}), given["count"]
    return {"index": next(index for index in range(1, count + 1) if Shard(index, count).keeps(entry))}


def raising(given: Json) -> Json:
    claim = given["claim"]
    vector = _vector({"content": {"model": given["model"]}, "features": given["features"]})
    model = requests.raised_model(vector, claim["opsets"], claim["ir_version"])
    held = (model.opset_import, *(function.opset_import for function in model.functions))
    imports = [[entry.version for entry in entries] for entries in held]
    return {"ir_version": model.ir_version, "imports": imports}


def probe(given: Json) -> Json:
    features = {stored["id"]: load_features(stored["features"]) for stored in given["vectors"]}
    refused = [Refusal(id_, features[id_]) for id_ in given["refused"]]
    drafted = draft_exclusions(refused, [f for id_, f in features.items() if id_ not in given["refused"]])
    covered = [id_ for id_, f in features.items() if any(exclusion.covers(f) for exclusion in drafted)]
    return {"covered": covered, "uncovered": [id_ for id_ in features if id_ not in covered]}


def produce(given: Json) -> Json:
    with laid_out(Specimen(decode_bytes(given["model"]))) as path:
        result = judge_produced_model(path, load_claim(given["claim"])).result
    return outcome_for(result.deviation) | {"outcome": result.outcome.value}


def statement(given: Json) -> Json:
    text = render_statement(load_report(given["report"]), load_claim(given["report"]["claim"]))
    return {"found": [phrase for phrase in given["phrases"] if phrase in text]}


def request(given: Json) -> Json:
    vector = _vector(given)
    message = requests.vector_request(vector, vector.data_sets, None, None)
    sent = parse_model(message.blobs[0]).graph.initializer
    initializers = {tensor.name: listing(tensor_from_proto(tensor)) for tensor in sent}
    return describe_request(message.header, message.blobs) | {"initializers": initializers}


def describe_request(header: Json, blobs: Sequence[bytes]) -> Json:
    """What an implementation learns from an `evaluate` request, and how many blobs it holds besides."""
    unused, lookup = set(range(len(blobs))) - {header["model"]}, wire.blob_lookup(blobs)

    def blob(position: int) -> bytes:
        unused.discard(position)
        return lookup(position)

    sets = [{i["name"]: listing(wire.read_value(i["value"], blob)) for i in set_} for set_ in header["sets"]]
    return {"sets": sets, "outputs": header["outputs"], "other_blobs": len(unused)}


def exchange(given: Json) -> Json:
    match replies.interpret_stream(given["request"], decode_bytes(given["stream"])):
        case replies.Identity(name, version):
            return {"ends_in": "identity", "name": name, "version": version}
        case replies.Outputs(sets):
            return {"ends_in": "answer", "sets": [[listing(value) for value in set_] for set_ in sets]}
        case replies.Verdict(valid):
            return {"ends_in": "answer", "valid": valid}
        case replies.Refused():
            return {"ends_in": "refusal"}
        case _:
            return {"ends_in": "fault"}


def _vector(given: Json) -> Vector:
    return Vector("", "evaluation", "", given["content"], load_features(given.get("features", {})))


def _reply(stored: Json) -> replies.Reply:
    if "sets" in stored:
        return replies.Outputs(tuple([load_value(value) for value in set_] for set_ in stored["sets"]))
    if "valid" in stored:
        listed = [(entry["code"], entry["severity"]) for entry in stored.get("diagnostics", ())]
        return replies.Verdict(stored["valid"], tuple(listed) if "diagnostics" in stored else None)
    return replies.Refused(stored["refusal"]) if "refusal" in stored else replies.Failed(stored["fault"])


OPERATIONS: dict[str, Operation] = {
    "read": read,
    "digest": digest,
    "decode": decode,
    "check": check,
    "edition-digest": edition_digest,
    "succession": succession,
    "publish": publish,
    "select": selection,
    "shard": shard,
    "raise": raising,
    "probe": probe,
    "produce": produce,
    "statement": statement,
    "compare": compare,
    "outcome": outcome,
    "request": request,
    "exchange": exchange,
}
