"""Checkers that are wrong about the header, graphs, names, nodes or functions."""

from onnx_conformance.checker.rules import control, functions, graphs, header, names, nodes
from tools.faults.checker.fault import slipping

_header, _graph, _name, _node, _function = map(slipping, (header, graphs, names, nodes, functions))
_control = slipping(control, nodes)

_IR_VERSION = "if model.ir_version < 1:"
_KEY = "(place, entry.key) for"
_HEADER = (
    _header("ir-version-invalid", "being set is enough", _IR_VERSION, "if not model.HasField('ir_version'):"),
    _header(
        "ir-version-invalid",
        "0 allowed",
        _IR_VERSION,
        "if model.ir_version < 0 or not model.HasField('ir_version'):",
    ),
    _header(
        "graph-missing",
        "functions will do",
        'if not model.HasField("graph"):',
        "if not (model.HasField('graph') or model.functions):",
    ),
    _header(
        "ir-feature-too-new",
        "one version early will do",
        "(name, 0) > outline.ir_version",
        "(name, 0) > outline.ir_version + 1",
    ),
    _header(
        "opset-import-missing",
        "needed only by nodes",
        "if not outline.opsets:",
        "if outline.sites and not outline.opsets:",
    ),
    _header(
        "opset-import-missing",
        "needed only from IR version 4",
        "if not outline.opsets:",
        "if outline.ir_version > 3 and not outline.opsets:",
    ),
    _header("opset-version-invalid", "0 allowed", "entry.version < 1", "entry.version < 0"),
    _header(
        "opset-version-invalid",
        "a function's imports not read",
        "entry.version < 1",
        "entry.version < 1 and not where",
    ),
    _header(
        "opset-duplicate", "ai.onnx is not the empty domain", "domain_name(entry.domain)", "entry.domain"
    ),
    _header("metadata-duplicate-key", "case ignored", _KEY, "(place, entry.key.lower()) for"),
    _header(
        "metadata-duplicate-key",
        "only where the values differ",
        "repeats(keys)",
        "repeats(dict(zip(map(str, owner.metadata_props), keys)).values())",
    ),
    _header(
        "metadata-duplicate-key", "an error on a node too", 'replace(found, severity="warning")', "found"
    ),
    _header(
        "extension-invalid",
        "any value can be bound",
        "binding.value not in outputs and",
        "not binding.value and",
    ),
    _header("extension-invalid", "only too many devices noticed", "named not in (0, count)", "named > count"),
)

_UNNAMED = 'body.role != "function" and not body.proto.name'
_SHAPE = 'not getattr(info.type, kind).HasField("shape")'
_NO_INPUT = "ir_version < 4 and name"
_GRAPHS = (
    _graph("graph-name-missing", "main graph only", _UNNAMED, "body.role == 'main' and not body.proto.name"),
    _graph(
        "graph-name-missing",
        "an empty name will do",
        _UNNAMED,
        "body.role != 'function' and not body.proto.HasField('name')",
    ),
    _graph(
        "io-type-missing",
        "a type of no kind will do",
        'info.type.WhichOneof("value")',
        "info.type.WhichOneof('value') or ('' if info.HasField('type') else None)",
    ),
    _graph(
        "io-type-missing",
        "inputs only",
        "if kind is None:",
        "if (kind := kind or '') == '' and side == 'input':",
    ),
    _graph(
        "io-shape-missing",
        "a dimension has to be known",
        _SHAPE,
        f"({_SHAPE} or not all(map(str, getattr(info.type, kind).shape.dim)))",
    ),
    _graph("io-shape-missing", "inputs only", _SHAPE, f"side == 'input' and {_SHAPE}"),
    _graph("initializer-not-input", "in IR version 4 too", _NO_INPUT, "ir_version <= 4 and name"),
    _graph("initializer-not-input", "main graph only", _NO_INPUT, f"body.role == 'main' and {_NO_INPUT}"),
    _graph("subgraph-input-initializer", "in IR version 3 too", "ir_version >= 4 and", ""),
)

_SHADOW = "defined[body.parent].get(name, body.holder) < body.holder"
_LABELS = "for site in body.sites if site.node.name"
_NAMES = (
    _name(
        "name-empty",
        "attributes of subgraphs not examined",
        "for where, attribute, _ in outline.attributes:",
        "for where, attribute, _ in (a for a in outline.attributes if not a[2].parent):",
    ),
    _name("value-redefined", "an input may have many defaults", "without_default.remove(name)", "pass"),
    _name(
        "value-redefined",
        "only nodes compared",
        "elif name in positions:",
        "elif positions.get(name, _GIVEN) != _GIVEN:",
    ),
    _name("name-shadowed", "later definitions count", _SHADOW, "name in defined[body.parent]"),
    _name("name-shadowed", "only the next graph outward searched", "body = body.parent", "break"),
    _name(
        "value-undefined",
        "capture from the next graph outward only",
        "scope.holder, scope.parent",
        "scope.holder, scope is site.body and scope.parent",
    ),
    _name(
        "value-undefined",
        "a name of any graph will do",
        "return late is not None",
        "return any(name in known for known in defined.values())",
    ),
    _name(
        "value-undefined",
        "value_info defines",
        "return late is not None",
        "return bool(late) or any(i.name == name for i in site.body.proto.value_info)",
    ),
    _name(
        "output-undefined",
        "only nodes give outputs",
        "elif name not in defined[body]:",
        "elif defined[body].get(name, _GIVEN) == _GIVEN:",
    ),
    _name("output-undefined", "an outer value will do", 'elif body.role == "subgraph":', "elif False:"),
    _name(
        "node-order",
        "captured values not ordered",
        "if component[reader] != component[producer]:",
        "if component[reader] != component[producer] and site.body is body:",
    ),
    _name(
        "graph-cycle",
        "a node may read its own output",
        "read.producer >= read.reader",
        "read.producer > read.reader",
    ),
    _name(
        "value-info-duplicate",
        "outputs count as entries",
        'listed(body.proto, "value_info", body.where)',
        "body.declarations()",
    ),
    _name(
        "node-name-duplicate",
        "across graphs",
        _LABELS,
        "for site in (*body.sites, *(body.parent.sites if body.parent else ())) if site.node.name",
    ),
    _name("node-name-duplicate", "functions not searched", _LABELS, f"{_LABELS} and body.role != 'function'"),
    _name("name-style", "a digit may lead", "name.isidentifier()", "f'_{name}'.isidentifier()"),
    _name("name-style", "dimensions not examined", "[dim.dim_param for", "['' for"),
)

_COUNTS = "len(names) not in counts"
_EMPTY = "parameter and not parameter.optional"
_WRONG_TYPE = "attribute.type not in (wanted, AttributeProto.UNDEFINED)"
_UNKNOWN = "wanted is None and attribute.name"
_NODES = (
    _node(
        "domain-not-imported",
        "the default domain is implied",
        "site.body.opsets.get(site.domain)",
        "site.body.opsets.get(site.domain, 0 if site.domain == 'ai.onnx' else None)",
    ),
    _node(
        "domain-not-imported",
        "a function inherits the imports",
        "if opset is None:",
        "if (opset := opset or (0 if site.body.root.role == 'function' else opset)) is None:",
    ),
    _node(
        "op-unknown",
        "case ignored",
        'return "op-unknown", f"{domain} has',
        "return '' if alike and alike[0][0] == domain else 'op-unknown', f\"{domain} has",
    ),
    _node(
        "op-unknown",
        "any standard domain will do",
        "history().get((site.domain, name))",
        "history().get((site.domain, name)) or history().get(('ai.onnx', name)) or "
        "history().get(('ai.onnx.ml', name))",
    ),
    _node(
        "op-not-in-version",
        "one version early will do",
        'return "op-not-in-version",',
        "return 'op-not-in-version' if opset < since - 1 else '',",
    ),
    _node(
        "op-deprecated",
        "only after the version that deprecates",
        "site.operator.deprecated:",
        "site.operator.deprecated and site.body.opsets[site.domain] > site.operator.version:",
    ),
    _node(
        "op-unchecked",
        "known by its name alone",
        "if site.domain not in newest_opsets():",
        "if site.domain not in newest_opsets() and ('ai.onnx', name) not in history():",
    ),
    _node(
        "input-count", "no upper limit", _COUNTS, f"len(names) < counts[0] if side == 'input' else {_COUNTS}"
    ),
    _node(
        "output-count",
        "no lower limit",
        _COUNTS,
        f"len(names) > counts[-1] if side == 'output' else {_COUNTS}",
    ),
    _node("required-io-empty", "any empty name", _EMPTY, "parameter"),
    _node(
        "required-io-empty", "a variadic operand is optional", _EMPTY, f"{_EMPTY} and not parameter.variadic"
    ),
    _node(
        "attribute-unknown",
        "two underscores excuse",
        _UNKNOWN,
        f"{_UNKNOWN} and not attribute.name.startswith('__')",
    ),
    _node(
        "attribute-unknown",
        "one of any version will do",
        _UNKNOWN,
        f"{_UNKNOWN} and all(attribute.name not in v.attributes for v in history()[site.domain, "
        f"operator.name])",
    ),
    _node(
        "attribute-type",
        "an integer will do for a float",
        _WRONG_TYPE,
        f"{_WRONG_TYPE} and (wanted, attribute.type) != (AttributeProto.FLOAT, AttributeProto.INT)",
    ),
    _node(
        "attribute-missing",
        "only the last required one sought",
        "in operator.required:",
        "in operator.required[-1:]:",
    ),
    _node(
        "attribute-missing",
        "graphs not required",
        "if name not in given:",
        "if name not in given and operator.attributes[name] != AttributeProto.GRAPH:",
    ),
    _node(
        "attribute-duplicate",
        "equal values may repeat",
        "in repeats(given):",
        "in repeats(dict(zip(map(str, site.node.attribute), given)).values()):",
    ),
    _node("attribute-malformed", "an empty list or a 0 is no value", "attribute.type in _MESSAGES and", ""),
    _node(
        "attribute-malformed",
        "the type taken from the value",
        "ir_version < 2 and len(filled) < 2",
        "len(filled) < 2",
    ),
    _node(
        "attribute-malformed",
        "the right field is enough",
        "!= attribute.type]",
        "!= attribute.type and attribute.type not in map(VALUE_FIELDS.get, filled)]",
    ),
    _control("subgraph-signature", "further inputs allowed", "if surplus or found", "if found"),
    _control(
        "subgraph-signature", "further outputs allowed", "found[1] != wanted[1]", "found[1] < wanted[1]"
    ),
)

_OTHER = "other.version != site.operator.version"

_FUNCTIONS = (
    _function("function-duplicate", "by name alone", "function_key(f))", "('', f.name, ''))"),
    _function(
        "function-duplicate",
        "told apart by their inputs",
        "function_key(f))",
        "(f.domain, f.name, (f.overload, len(f.input))))",
    ),
    _function(
        "function-attribute-duplicate",
        "each list searched alone",
        "repeats(plain + defaults)",
        "(*repeats(plain), *repeats(defaults))",
    ),
    _function(
        "function-recursive",
        "a function met twice",
        "component[caller] is component[callee]",
        "component[caller] is component[callee] or [c for *_, c in calls].count(callee) > 1",
    ),
    _function(
        "function-opset-conflict",
        "imports have to be equal",
        _OTHER,
        "site.body.opsets[site.domain] != outline.opsets[site.domain]",
    ),
    _function(
        "function-opset-conflict", "a function may be older", _OTHER, "other.version < site.operator.version"
    ),
    _function("function-call", "no operand may be left out", "len(names) > (limit", "len(names) != (limit"),
    _function("function-call", "outputs not counted", ', ("output", site.outputs))', ",)"),
    _function(
        "attribute-reference",
        "not in a function's subgraphs",
        "if body.root not in declared",
        "if body not in declared",
    ),
    _function(
        "attribute-reference",
        "any name will do",
        "attribute.ref_attr_name not in declared[body.root]",
        "False",
    ),
)

FAULTS = (*_HEADER, *_GRAPHS, *_NAMES, *_NODES, *_FUNCTIONS)
