import pytest
from jsonschema_rs import Draft202012Validator, meta

from onnx_conformance.claims.claim import store_claim
from onnx_conformance.claims.profiles import PROFILES
from onnx_conformance.errors import InputError
from onnx_conformance.formats.problems import Problem, describe_problems
from onnx_conformance.formats.schemas import format_of, header, load_schema, schema_problems
from onnx_conformance.model.features import TRAITS
from onnx_conformance.reports.report import store_report
from onnx_conformance.values.types import ELEMENT_TYPES
from tests.reports.samples import CLAIM, VECTORS, report, wrong


@pytest.mark.parametrize("name", ["claim", "report", "baseline", "manifest"])
def test_schema_is_closed_and_describes_every_member(name):
    schema = load_schema(name)
    meta.validate(schema)
    for part in (schema, *schema["$defs"].values()):
        assert part["additionalProperties"] is False
        assert all(member["description"] for member in part["properties"].values())


def test_report_schema_repeats_the_claim_schema_exactly():
    claim, definitions = load_schema("claim"), load_schema("report")["$defs"]
    assert definitions["exclusion"] == claim["$defs"]["exclusion"]
    members = {name: rule for name, rule in claim["properties"].items() if not name.startswith("format")}
    assert definitions["claim"]["properties"] == members


def test_schemas_list_what_the_code_knows():
    claim = load_schema("claim")
    exclusion = claim["$defs"]["exclusion"]["properties"]
    assert exclusion["trait"]["enum"] == sorted(TRAITS)
    assert load_schema("manifest")["$defs"]["features"]["properties"]["traits"]["items"]["enum"] == sorted(
        TRAITS
    )
    assert exclusion["element_type"]["enum"] == [type_.name for type_ in ELEMENT_TYPES]
    assert set(claim["properties"]["profile"]["enum"]) == {
        name for group in PROFILES.values() for name in group
    }


@pytest.mark.parametrize(
    ("value", "line"),
    [
        ({"kind": "tensor", "type": "int8", "shape": []}, '$: lacks the member "data"'),
        ({"kind": "absent", "remark": ""}, '$: has an unknown member: "remark"'),
        (
            {"kind": "sequence", "items": [{"kind": "map", "values": []}]},
            '$.items[0]: lacks the member "keys"',
        ),
        ({"kind": "Tensor"}, '"Tensor"'),
    ],
)
def test_a_problem_in_one_of_several_forms_names_its_cause(value, line):
    assert line in "\n".join(describe_problems(schema_problems(value, "inputs", definition="value")))


def test_stock_validator_accepts_a_report_and_wants_a_deviation():
    validator = Draft202012Validator(load_schema("report"))
    document = store_report(report(wrong(VECTORS[0].id)))
    assert validator.is_valid(document)
    del next(result for result in document["results"] if "deviation" in result)["deviation"]
    assert not validator.is_valid(document)


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"profile": "FULL"}, 'found "FULL"; did you mean "full"? [claim.schema]'),
        ({"exclusion": []}, '$: has an unknown member: "exclusion"; did you mean "exclusions"?'),
        ({"opsets": {"ai.onnx": "21"}}, '$.opsets["ai.onnx"]: must be of type integer: found "21"'),
        ({"exclusions": [{"operator": "Relu\n"}]}, "$.exclusions[0].operator: does not match the pattern"),
        ({"exclusions": [{"reason": "none"}]}, '$.exclusions[0]: needs one of the members "operator"'),
        ({"exclusions": [{"trait": "empty", "versions": [1]}]}, '"operator", which its other members need'),
        ({"opsets": {"com.example": 1}}, 'found "com.example"'),
        ({"ir_version": 2}, "$.ir_version: is less than 3: found 2"),
    ],
)
def test_problem_gives_its_path_and_cause(change, line):
    (problem,) = schema_problems(header("claim") | store_claim(CLAIM) | change, "claim")
    assert line in str(problem)


def test_newer_version_and_other_format_get_a_clear_message():
    with pytest.raises(InputError, match=r"format_version 2 is newer .* upgrade"):
        format_of(header("claim") | {"format_version": 2}, ["claim"])
    with pytest.raises(InputError, match='is "onnx-conformance-report"; expected "onnx-conformance-claim"'):
        format_of(header("report"), ["claim"])


def test_five_thousand_problems_alike_take_five_lines():
    lines = describe_problems(
        [Problem(f"$.results[{i}]", "report.unknown", "is odd", "x") for i in range(5000)]
    )
    assert (len(lines), lines[0]) == (5, "$.results[*]: is odd [report.unknown], 5,000 times")
