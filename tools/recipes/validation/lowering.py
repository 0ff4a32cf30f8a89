"""Each question once more at the lowest versions that can ask it, so that a low claim selects it too."""

from dataclasses import replace

from google.protobuf.message import DecodeError
from onnx import ModelProto, OperatorSetIdProto

from onnx_conformance.checker.check import check_model
from onnx_conformance.checker.outline import Outline
from onnx_conformance.claims.reach import LOWEST
from onnx_conformance.corpus.validation import Specimen, ValidationCase, laid_out
from onnx_conformance.model.domains import domain_name, is_standard

# What a recipe imports unless its question is about versions.
_USUAL_IR_VERSIONS = (8, 10)
_USUAL_IMPORTS = {"ai.onnx": 18, "ai.onnx.ml": 3}
# As the recipes use them, these mean in version 1 what they mean in version 18.
_UNCHANGED = {
    *("Abs", "Add", "Constant", "Elu", "Identity", "If", "Loop", "MatMul"),
    *("Neg", "Relu", "Selu", "Shape", "Size", "Sub", "Sum", "Transpose"),
}
# But for these questions: at version 1, Add broadcasts on request, If needs one shape, and Affine existed.
_LATER_MEANING = {
    *("broadcast", "after_inference", "accepts_variables"),
    *("accepts_branches_of_two_shapes", "withdrawn_experiment"),
}


def lowered(name: str, case: ValidationCase) -> ValidationCase | None:
    """The case at operator set 1 and the least IR version at which its models earn the same diagnostics."""
    if name in _LATER_MEANING or not all(map(_is_usual, case.specimens)):
        return None
    earned = list(map(_codes, case.specimens))
    for ir_version in range(LOWEST[0], max(_USUAL_IR_VERSIONS) + 1):
        model, *twin = specimens = [_at(specimen, ir_version) for specimen in case.specimens]
        if list(map(_codes, specimens)) == earned:
            return replace(case, specimen=model, twin=twin[0] if twin else None)
    return None


def _is_usual(specimen: Specimen) -> bool:
    try:
        model = ModelProto.FromString(specimen.model)
    except DecodeError:
        return False
    imports = _imports_of(model)
    return (
        model.SerializeToString(deterministic=True) == specimen.model  # else the encoding is the question
        and (model.ir_version in _USUAL_IR_VERSIONS or model.ir_version < 1)
        and all(
            e.version < 1 or _USUAL_IMPORTS.get(domain_name(e.domain), e.version) == e.version
            for e in imports
        )
        and all(site.operator.name in _UNCHANGED for site in Outline(model, None, {}).sites if site.operator)
    )


def _at(specimen: Specimen, ir_version: int) -> Specimen:
    model = ModelProto.FromString(specimen.model)
    if model.ir_version > ir_version:
        model.ir_version = ir_version
    for entry in _imports_of(model):
        if is_standard(domain_name(entry.domain)) and entry.version > 1:
            entry.version = 1
    for tensor in model.graph.initializer if ir_version == 3 else ():  # which knows them only as defaults
        if tensor.name not in [value.name for value in model.graph.input]:
            declared = model.graph.input.add(name=tensor.name).type.tensor_type
            declared.elem_type = tensor.data_type
            declared.shape.SetInParent()
            for extent in tensor.dims:
                declared.shape.dim.add(dim_value=extent)
    return replace(specimen, model=model.SerializeToString(deterministic=True))


def _codes(specimen: Specimen) -> set[tuple[str, str]]:
    with laid_out(specimen) as path:
        return {(found.code, found.severity) for found in check_model(path).diagnostics}


def _imports_of(model: ModelProto) -> list[OperatorSetIdProto]:
    return [*model.opset_import, *(entry for function in model.functions for entry in function.opset_import)]
