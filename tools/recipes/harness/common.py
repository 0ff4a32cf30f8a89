"""Selecting by the list of the profile `common`."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import claim, entry, use
from tools.recipes.harness.selection import selects

_FLOAT, _HALF, _INT8, _UINT8 = (f"tensor({name})" for name in ("float", "float16", "int8", "uint8"))


def vectors() -> Iterator[Vector]:
    def relu(*types: str, triple: str = "ai.onnx/Relu/14") -> dict[str, object]:
        return use(triple, types={"T": list(types)})

    def integer_product(first: str, second: str) -> dict[str, object]:
        return use("ai.onnx/MatMulInteger/10", types={"T1": [first], "T2": [second]})

    def pad(**members: object) -> dict[str, object]:
        return use("ai.onnx/Pad/18", **members)

    barred = ("function", "map", "optional", "sequence", "training")
    questions = {
        "operators": (
            "Every use is of a listed operator and version, in the default domain.",
            [
                entry("listed", relu(_FLOAT)),
                entry("older", relu(_FLOAT, triple="ai.onnx/Relu/13")),
                entry("too_old", relu(_FLOAT, triple="ai.onnx/Relu/6")),
                entry("unlisted", use("ai.onnx/Det/11")),
                entry("one_unlisted", relu(_FLOAT), use("ai.onnx/Det/11")),
                entry("namesake", relu(_FLOAT, triple="local/Relu/14")),
                entry("imports_ml", relu(_FLOAT), opsets={"ai.onnx": [14, 25], "ai.onnx.ml": [1, 5]}),
            ],
            "listed older",
        ),
        "types": (
            "Every type that is bound to a variable is listed for that variable.",
            [
                entry("both_listed", relu(_FLOAT, _HALF)),
                entry("one_unlisted", relu(_FLOAT, _INT8)),
                entry("signed_weights", integer_product(_UINT8, _INT8)),
                entry("signed_data", integer_product(_INT8, _UINT8)),
                entry("other_variable", pad(types={"T": [_FLOAT], "Tind": ["tensor(int64)"]})),
            ],
            "both_listed signed_weights",
        ),
        "attributes": (
            "Every attribute is listed, and so is its value where the list has values.",
            [
                entry("none_given", pad()),
                entry("listed_value", pad(attributes={"mode": "reflect"})),
                entry("other_value", pad(attributes={"mode": "wrap"})),
                entry("any_value", use("ai.onnx/Softmax/13", attributes={"axis": -7})),
                entry("unlisted", use("ai.onnx/LSTM/14", attributes={"hidden_size": 3, "layout": 0})),
            ],
            "none_given listed_value any_value",
        ),
        "operands": (
            "Every optional operand that is present is listed.",
            [
                entry("listed", pad(operands=["constant_value"])),
                entry("one_unlisted", pad(operands=["constant_value", "axes"])),
            ],
            "listed",
        ),
        "traits": (
            "Control flow and shapes that depend on data are common; five traits are not.",
            [
                entry(
                    "admitted", relu(_FLOAT), traits=["control-flow", "data-dependent", "empty", "symbolic"]
                ),
                *(entry(trait, relu(_FLOAT), traits=[trait]) for trait in barred),
            ],
            "admitted",
        ),
    }
    claimed = claim("common", opsets={"ai.onnx": 21, "ai.onnx.ml": 3})
    for name, (purpose, entries, sent) in questions.items():
        yield selects(f"common_{name}", purpose, "select.profile", claimed, entries, sent)
