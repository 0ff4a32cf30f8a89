// A model as text, in the manner of ONNX's textual syntax, but with every constant as the numbers that it holds.
"use strict";

const readModel = (stored) => readMessage("onnx.ModelProto", fromBase64(stored));
const listed = (items, text = String) => joined(items.map((item) => [text(item)]), ", ");
const subgraphsOf = (node) => node.attribute.flatMap(({ name, g, graphs }) => (g ? [g] : graphs).map((graph) => [name, graph]));

function typeText(type) {
  if (!type) return "?";
  const tensor = type.tensor_type ?? type.sparse_tensor_type;
  if (type.map_type) return `map(${FACTS.types[type.map_type.key_type].name}, ${typeText(type.map_type.value_type)})`;
  if (type.sequence_type) return `seq(${typeText(type.sequence_type.elem_type)})`;
  if (type.optional_type) return `optional(${typeText(type.optional_type.elem_type)})`;
  const extents = tensor?.shape?.dim.map(({ dim_value, dim_param }) => dim_value ?? dim_param ?? "?");
  return `${FACTS.types[tensor?.elem_type]?.name ?? "?"}${extents ? `[${extents}]` : "[...]"}`;
}

function sparseText({ dims, values, indices }, indent) {
  const part = (proto) => valueText(tensorOf(proto), indent);
  return [`sparse [${dims.join(", ")}] of `, part(values), " at ", part(indices)];
}

function attributeText(attribute, indent) {
  const tensor = (proto) => valueText(tensorOf(proto), indent);
  const graph = (proto) => graphText(proto, indent, true);
  const float = (value) => floatText(value, 32);
  const string = (bytes) => JSON.stringify(textOf(bytes));
  const single = { ref_attr_name: (name) => `@${name}`, f: float, i: String, s: string, t: tensor, g: graph, tp: typeText, sparse_tensor: (proto) => sparseText(proto, indent) };
  const several = { floats: float, ints: String, strings: string, tensors: tensor, graphs: graph, type_protos: typeText };
  const one = Object.keys(single).find((field) => attribute[field] !== undefined);
  const all = Object.entries(several).flatMap(([field, text]) => attribute[field].map((item) => [text(item)]));
  return [`${attribute.name} = `, one ? single[one](attribute[one]) : ["[", joined(all, ", "), "]"]];
}

const operatorName = ({ domain, op_type }) => (domain ? `${domain}.${op_type}` : op_type);

function nodeText(node, indent) {
  const names = (own) => listed(own, (name) => name || '""');
  const attributes = node.attribute.length > 0 && [" <", listed(node.attribute, (one) => attributeText(one, indent)), ">"];
  return [indent, names(node.output), ` = ${operatorName(node)}`, attributes, " (", names(node.input), ")\n"];
}

// By name: the text of each initializer.
function constantsOf(graph, indent) {
  return [
    ...graph.initializer.map((proto) => [proto.name, valueText(tensorOf(proto), indent)]),
    ...graph.sparse_initializer.map((proto) => [proto.values.name, sparseText(proto, indent)]),
  ];
}

function graphText(graph, indent, withConstants) {
  const inner = `${indent}  `;
  const declared = (values) => listed(values, ({ name, type }) => `${typeText(type)} ${name}`);
  const constants = withConstants && constantsOf(graph, inner).map(([name, text]) => [`${inner}${name}: `, text, "\n"]);
  const known = graph.value_info.length > 0 && [`${inner}<`, declared(graph.value_info), ">\n"];
  const nodes = graph.node.map((node) => nodeText(node, inner));
  return [`${graph.name} (`, declared(graph.input), ") => (", declared(graph.output), ") {\n", constants, known, nodes, `${indent}}`];
}

function functionText({ domain, name, attribute, attribute_proto, input, output, node }) {
  const attributes = [...attribute, ...attribute_proto.map((one) => attributeText(one, ""))];
  const head = [`\n${domain}.${name}`, attributes.length > 0 && [" <", joined(attributes.map((one) => [one]), ", "), ">"]];
  return [head, ` (${input.join(", ")}) => (${output.join(", ")}) {\n`, node.map((one) => nodeText(one, "  ")), "}"];
}

// The initializers of the main graph are shown apart.
function modelText({ ir_version, opset_import, graph, functions }) {
  const imports = listed(opset_import, ({ domain, version }) => `"${domain ?? ""}" : ${version}`);
  return [`<ir_version: ${ir_version}, opset_import: [`, imports, "]>\n", graphText(graph, "", false), functions.map(functionText)];
}
