"""The diagnostic codes, one row each. The annex of diagnostic codes is rendered from this table."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]
Profile = Literal["base", "strict"]

PROFILES: tuple[Profile, ...] = ("base", "strict")


@dataclass(frozen=True)
class Rule:
    """`rule` says what holds in a model that does not earn the diagnostic.

    `part1` lists clauses of Part 1, and is empty for a rule that only upstream states. `upstream` names a
    place in the ONNX project's own texts. `question` is the open question that records our reading.
    """

    code: str
    group: str
    severity: Severity
    profile: Profile
    rule: str
    part1: str = ""
    upstream: str = ""
    question: str = ""

    @property
    def requirement(self) -> str:
        return f"diagnostic.{self.code}"


# A row is: code, level, rule, clauses of Part 1, upstream source, open question.
# The level is `base` (an error that Part 1, Clause 10 lists), `error` or `warning`.
# fmt: off
_GROUPS: dict[str, tuple[tuple[str, ...], ...]] = {
    "Model": (
        ("encoding-malformed", "error",
         "The bytes are a well-formed message: every length stays inside its message, no integer takes more "
         "than ten bytes, no tag is 0, only wire types 0, 1, 2 and 5 occur, and an `int32` fits 32 bits.",
         "12.2 to 12.4", "", "wire-format"),
        ("encoding-utf8", "error", "A field of type `string` is encoded in UTF-8.", "12.2.5", "checker.cc"),
        ("ir-version-invalid", "error", "The model states an IR version of 1 or more.",
         "5.3.1, 14.2", "onnx.proto, ModelProto"),
        ("ir-feature-too-new", "error",
         "The model's IR version has every element type, kind of type and field that the model uses.",
         "14.1.2", "onnx.proto, Version"),
        ("graph-missing", "error", "A main graph is present.", "5.2, 5.3.1", "IR.md, Models"),
        ("opset-import-missing", "error", "A model of IR version 3 or later imports an operator set.",
         "5.3.1", "onnx.proto, ModelProto"),
        ("opset-version-invalid", "error", "An operator set is imported at a version of 1 or more.",
         "5.3.2", "onnx.proto, OperatorSetIdProto"),
        ("opset-duplicate", "warning", "A model or function lists each domain once among its imports.",
         "", "onnx.proto, ModelProto", "operator-set-imports"),
        ("metadata-duplicate-key", "error",
         "No key occurs twice in the metadata of the model. In any other metadata, a repeat is a warning.",
         "5.5", "checker.cc", "uniqueness"),
        ("extension-invalid", "error",
         "A training binding joins an initializer to an output that exists. A device configuration has a "
         "name and a number of devices, and a node refers only to configurations of the model.",
         "", "onnx.proto, TrainingInfoProto and DeviceConfigurationProto", "validation-scope"),
    ),
    "Graph": (
        ("graph-name-missing", "error", "Each graph is named.", "7.1", "IR.md, Graphs"),
        ("io-type-missing", "error", "The main graph declares a type for each input and output.",
         "7.1", "IR.md, Graphs"),
        ("io-shape-missing", "error", "The main graph declares a rank for each tensor input and output.",
         "6.5.1, 7.1", "IR.md, Graphs"),
        ("graph-cycle", "base", "No chain of values leads from a node back to the same node.",
         "7.5, 10.2", "IR.md, Nodes"),
        ("node-order", "error", "Nodes are listed so that each value is produced before it is read.",
         "7.5, 8.4", "IR.md, Graphs and Functions"),
        ("output-undefined", "error",
         "An output of a graph or function is one of its own inputs, initializers or node outputs.",
         "5.4.2", "IR.md, Nodes", "subgraph-scope"),
        ("initializer-not-input", "error",
         "In IR version 3 and earlier, a graph lists each initializer among its inputs.",
         "", "onnx.proto, Version", "early-initializers"),
    ),
    "Names and scopes": (
        ("name-empty", "base",
         "Each input and output of a graph or function, initializer, `value_info` entry, attribute and "
         "function has a name. A node may go without.", "5.4.1, 10.2", "onnx.proto"),
        ("value-undefined", "base",
         "A value that a node reads is defined in the node's graph or in one around it. A `value_info` entry "
         "is no definition, and a function body sees nothing outside itself.",
         "5.4.2, 7.5, 10.2", "IR.md, Nodes"),
        ("value-redefined", "base",
         "A value has one definition in its graph. An input and the initializer that gives its default count "
         "as one.", "5.4.2, 7.5, 10.2", "IR.md, Nodes"),
        ("value-info-duplicate", "error", "No two `value_info` entries describe the same value.",
         "", "onnx.proto, GraphProto", "validation-scope"),
        ("node-name-duplicate", "error", "No two nodes of a graph share a name, unless it is empty.",
         "5.4.1", "IR.md, Names Within a Graph"),
        ("name-shadowed", "error",
         "A subgraph defines no value under a name that is visible from an enclosing graph. Subgraphs that "
         "do not enclose each other may use the same names.", "5.4.3", "IR.md, Nodes", "subgraph-scope"),
        ("subgraph-input-initializer", "error",
         "In IR version 4 and later, an input of a subgraph has no initializer.",
         "7.2", "IR.md, Nodes", "early-initializers"),
        ("name-style", "warning",
         "Names of graphs, nodes, values and dimensions are C identifiers, and graph names do not repeat.",
         "5.4.1, 6.5.2", "IR.md, Names Within a Graph", "uniqueness"),
    ),
    "Nodes and attributes": (
        ("domain-not-imported", "base",
         "The domain of a node is among the imports of the model or, in a function body, of the function.",
         "5.3.2, 10.4", "IR.md, Operator Sets", "operator-set-imports"),
        ("op-unknown", "base",
         "A node of a standard domain names, letter for letter, an operator that the domain has in some "
         "version.", "10.2", "IR.md, Operators", "checker-exemptions"),
        ("op-not-in-version", "base", "The imported version of the domain has the operator.",
         "10.4", "IR.md, Operators"),
        ("op-deprecated", "warning", "No operator is used at a version that deprecates it.",
         "14.5", "", "deprecated-in-models"),
        ("op-unchecked", "warning", "An operator of a custom domain is defined by a function of the model.",
         "16.1", "", "unsupported-or-invalid"),
        ("input-count", "error", "A node has neither fewer nor more inputs than its operator takes.",
         "7.3.1, 7.3.2", "IR.md, Nodes"),
        ("output-count", "error", "A node has neither fewer nor more outputs than its operator gives.",
         "7.3.1, 7.3.2", "IR.md, Nodes"),
        ("required-io-empty", "error", "The empty name stands only where an input or output is optional.",
         "5.4.1, 7.3.3", "IR.md, Optional Inputs and Outputs"),
        ("attribute-duplicate", "error", "No two attributes of a node share a name.",
         "7.4", "IR.md, Attributes"),
        ("attribute-unknown", "base", "A node has only attributes of the imported version of its operator.",
         "10.4", "IR.md, Nodes", "checker-exemptions"),
        ("attribute-missing", "base", "A node has each attribute that its operator requires.",
         "10.4", "IR.md, Nodes"),
        ("attribute-type", "error", "The type of an attribute is the one in its operator's definition.",
         "7.3.1", "IR.md, Nodes"),
        ("attribute-malformed", "error",
         "An attribute declares a type, and holds a value in no field but the one for that type. An empty "
         "list and an unset number or string are values.",
         "7.4, Annex B", "IR.md, Attributes", "mandatory-fields"),
        ("attribute-value", "error",
         "An attribute has a value that its operator permits, such as an axis within the rank or a mode "
         "that is listed.", "", "Operators.md", "validation-scope"),
        ("subgraph-signature", "error",
         "The inputs and outputs of a subgraph match in number what its node passes and takes back.",
         "7.2, 7.3.1", "Operators.md, If, Loop and Scan"),
    ),
    "Types": (
        ("elem-type-invalid", "error",
         "Wherever a tensor or a type names an element type, it is a defined one other than `UNDEFINED`.",
         "6.2", "onnx.proto, TypeProto and TensorProto"),
        ("type-incomplete", "error",
         "A sequence, optional or map type says what it holds, and an opaque type has a name.",
         "6.8", "onnx.proto, TypeProto"),
        ("map-key-type", "error", "The key type of a map is string or an integer type of at least 8 bits.",
         "6.8.2", "onnx.proto, TypeProto.Map"),
        ("optional-element", "error", "An optional type wraps a tensor, sparse tensor, sequence or map type.",
         "6.8.3", "IR.md, Input / Output Data Types"),
        ("dim-negative", "error", "Each extent, of a stored tensor or in a type, is 0 or more.",
         "6.5.1", "IR.md, Tensor Definition", "negative-extent"),
        ("type-constraint", "base",
         "The imported version of an operator allows the type of each input and output of its node.",
         "7.3.1, 10.3", "IR.md, Nodes", "sparse-initializers"),
        ("type-variable-mismatch", "base",
         "Inputs that share a type variable have one type, except where the operator lets them differ.",
         "7.3.1, 10.3", "IR.md, Nodes"),
        ("type-conflict", "error", "All that is declared or inferred about the type of a value agrees.",
         "7.1, 9.4", "ShapeAnnotationSemantics.md", "shape-checking"),
        ("shape-conflict", "error",
         "All that is declared or inferred about the rank and the known extents of a value agrees.",
         "7.1, 9.4", "ShapeAnnotationSemantics.md", "shape-checking"),
        ("shape-incompatible", "error",
         "An operator can be applied to the ranks and extents that are known for the inputs of its node.",
         "6.6, 10.3", "", "shape-checking"),
    ),
    "Tensors": (
        ("tensor-data-size", "error",
         "A tensor holds as much data as its shape and element type call for. Narrow types are packed, and "
         "a complex element is two numbers.", "6.3.4, 6.5.1", "IR.md, Tensor Definition"),
        ("tensor-data-field", "error",
         "A tensor keeps its data in a single field that serves its element type. Strings go in "
         "`string_data` only.", "6.3.4", "onnx.proto, TensorProto"),
        ("tensor-value-range", "error",
         "Each stored number is within the range of the element type; a Boolean is 0 or 1.",
         "6.3.4", "onnx.proto, TensorProto"),
        ("tensor-padding", "warning", "Bits after the last element of a packed tensor are zero.",
         "6.3.4", "", "element-contents"),
        ("string-not-utf8", "warning", "String elements and string attributes are encoded in UTF-8.",
         "6.4", "onnx.proto, TensorProto", "element-contents"),
        ("sparse-structure", "error",
         "A sparse tensor with n stored elements has values of shape [n], and `INT64` indices of shape [n] "
         "or [n, rank].", "", "onnx.proto, SparseTensorProto", "validation-scope"),
        ("sparse-index", "error",
         "Each index of a sparse tensor is inside the dense shape and greater than the one before.",
         "", "onnx.proto, SparseTensorProto", "validation-scope"),
    ),
    "Functions": (
        ("function-duplicate", "error", "Domain, name and overload identify one function of the model.",
         "5.4.1, 8.4", "IR.md, Functions"),
        ("function-recursive", "error", "No chain of calls leads from a function back to itself.",
         "8.4", "onnx.proto, ModelProto", "validation-scope"),
        ("function-attribute-duplicate", "error",
         "An attribute name occurs once in a function's two lists of attributes, taken together.",
         "5.4.1", "IR.md, Functions"),
        ("function-opset-conflict", "error",
         "A node of a function body has the same operator version under the function's imports as under the "
         "model's.", "", "onnx.proto, FunctionProto", "function-imports"),
        ("function-call", "error",
         "A node that calls a function has no input, output or attribute beyond those of the function.",
         "7.3.1, 8.4", "IR.md, Functions and Nodes"),
        ("attribute-reference", "error",
         "An attribute that refers to another stands in a function body, refers to an attribute of that "
         "function, and holds no value itself.", "7.4, 8.4", "IR.md, Attributes"),
    ),
    "External data": (
        ("external-location-missing", "error", "An external tensor says in `location` where its data is.",
         "13.2", "ExternalData.md"),
        ("external-inline-data", "error", "The model file holds no data for an external tensor.",
         "13.1", "IR.md, External Tensor Data"),
        ("external-path", "error", "A `location` is a relative path in which no component is `..`.",
         "13.2, 15.3", "ExternalData.md", "external-references"),
        ("external-link", "error",
         "A `location` leads through no symbolic link, to a file with no second hard link.",
         "15.3", "ExternalDataSecurity.md"),
        ("external-file-missing", "error", "A regular file exists at each `location`.", "13.2", "checker.cc"),
        ("external-range", "error",
         "`offset` and `length` are written in decimal digits, and select bytes that the file has.",
         "13.2, 15.4", "ExternalDataSecurity.md"),
        ("external-size", "error",
         "An external tensor selects as many bytes as its shape and element type call for.",
         "6.3.4, 13.1", "ExternalData.md"),
        ("external-checksum", "error", "Where a `checksum` is given, it is the SHA-1 digest of the file.",
         "13.3", "ExternalData.md", "external-references"),
        ("external-key-unknown", "error",
         "An external tensor has no key besides `location`, `offset`, `length` and `checksum`.",
         "13.2", "", "external-references"),
    ),
}
# fmt: on

_LEVELS: dict[str, tuple[Severity, Profile]] = {
    "base": ("error", "base"),
    "error": ("error", "strict"),
    "warning": ("warning", "strict"),
}

RULES: dict[str, Rule] = {
    code: Rule(code, group, *_LEVELS[level], *rest)
    for group, rows in _GROUPS.items()
    for code, level, *rest in rows
}
