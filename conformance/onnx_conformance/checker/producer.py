"""Judge a model that a producer emitted against Part 1 and the producer's claim (Clause 5)."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from onnx_conformance.checker.check import inspect_model
from onnx_conformance.checker.findings import ModelRefused
from onnx_conformance.checker.outline import Outline
from onnx_conformance.claims.claim import Claim
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.model.domains import is_standard
from onnx_conformance.model.reading import MAX_BYTES, ModelTooLarge, model_file
from onnx_conformance.reports.results import Outcome, Result


@dataclass(frozen=True)
class ProducedModel:
    """The result for one model, and the name and version of the producer that the model itself states."""

    result: Result
    producer: tuple[str, str] = ("", "")


def judge_produced_model(path: Path, claim: Claim) -> ProducedModel:
    """A model is named by the digest of its file. Raises InputError if the file cannot be read."""
    data = b""
    try:
        data = model_file(path)
        check, outline = inspect_model(data, path.parent, claim.profile)
    except (ModelRefused, ModelTooLarge) as refusal:
        result = Result(_identify(path, data), Outcome.ERROR, message=f"{path.name}: {refusal}")
        return ProducedModel(result)
    errors = [diagnostic for diagnostic in check.diagnostics if diagnostic.severity == "error"]
    deviations = list(_beyond_claim(outline, claim)) if outline else []
    if errors:
        more = f" (and {plural(len(errors) - 1, 'more error')})" if errors[1:] else ""
        found = f"at {errors[0].where}: {errors[0].message}{more}"
        deviations.insert(0, Deviation(f"diagnostic.{errors[0].code}", "no error", found))
    outcome = Outcome.FAIL if deviations else Outcome.PASS
    result = Result(_identify(path, data), outcome, next(iter(deviations), None), path.name)
    if outline is None:
        return ProducedModel(result)
    return ProducedModel(result, (outline.model.producer_name, outline.model.producer_version))


def _identify(path: Path, data: bytes) -> str:
    if path.stat().st_size <= MAX_BYTES:
        return f"sha256:{hashlib.sha256(data).hexdigest()}"
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def _beyond_claim(outline: Outline, claim: Claim) -> Iterator[Deviation]:
    if (ir_version := outline.model.ir_version) > claim.ir_version:
        yield Deviation("select.ir-version", f"IR version {claim.ir_version} at most", str(ir_version))
    for opsets in (outline.opsets, *(body.opsets for body in outline.function_bodies)):
        for domain, version in opsets.items():
            if is_standard(domain) and version > claim.opsets.get(domain, 0):
                name = one_line(domain, 80)
                limit = f"{name} {claim.opsets[domain]} at most" if domain in claim.opsets else f"no {name}"
                yield Deviation("select.opset", limit, f"{name} {version}")
