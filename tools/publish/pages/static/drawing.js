// A drawing of a graph's nodes, in rows from its inputs down to its outputs.
"use strict";

const [ROW, BOX, GAP, LETTER] = [58, 32, 14, 7]; // pixels

function svg(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return fill(node, children);
}

// What a node reads, with what its subgraphs take from around them.
function readBy(node) {
  const captured = subgraphsOf(node).flatMap(([, graph]) => {
    const own = [...graph.input, ...graph.initializer].map(({ name }) => name).concat(graph.node.flatMap(({ output }) => output));
    return [...graph.node.flatMap(readBy), ...graph.output.map(({ name }) => name)].filter((name) => !own.includes(name));
  });
  return [...new Set([...node.input, ...captured])].filter(Boolean);
}

// Boxes in an order in which each follows its `sources`. A constant has no box, and is named in those that read it.
function boxesOf(nodes, outputs, constants) {
  const [boxes, writers] = [[], new Map()];
  const add = (style, label, note, sources, hint = label) => {
    const width = LETTER * Math.max(label.length, 0.85 * note.length) + 16;
    return boxes[boxes.push({ style, label, note, sources, hint, width, readers: [] }) - 1];
  };
  const writer = (name) => writers.get(name) ?? writers.set(name, add("value", name, "", [])).get(name);
  for (const node of nodes) {
    const { fixed = [], fed = [] } = Object.groupBy(readBy(node), (name) => (constants.has(name) ? "fixed" : "fed"));
    const hint = nodeText(node, "").flat(Infinity).filter(Boolean).join("");
    const box = add("node", operatorName(node), fixed.join(", "), [...new Set(fed.map(writer))], hint);
    for (const name of node.output) writers.set(name, box);
  }
  for (const name of outputs) add("value", name, "", [writer(name)]);
  for (const box of boxes) for (const source of box.sources) source.readers.push(box);
  return boxes;
}

// Each box stands just above its first reader. An edge that passes a row has a waypoint in it.
function arrange(boxes) {
  for (const box of boxes) box.row = Math.max(-1, ...box.sources.map(({ row }) => row)) + 1;
  for (const box of boxes.toReversed()) if (box.readers.length) box.row = Math.min(...box.readers.map(({ row }) => row)) - 1;
  const edges = boxes.flatMap((box) =>
    box.sources.map((source) => {
      const waypoints = Array.from({ length: box.row - source.row - 1 }, (_, n) => ({ row: source.row + 1 + n, width: 0 }));
      return [source, ...waypoints, box];
    }),
  );
  const places = [...new Set([...boxes, ...edges.flat()])].map((place) => Object.assign(place, { x: 0, above: [], below: [] }));
  for (const edge of edges) {
    edge.slice(1).forEach((place, n) => {
      place.above.push(edge[n]);
      edge[n].below.push(place);
    });
  }
  const rows = Object.values(Object.groupBy(places, ({ row }) => row));
  for (const side of ["above", "below", "above", "below", "above"]) {
    for (const row of side === "above" ? rows : rows.toReversed()) spread(row, side);
  }
  return { edges, places, height: (rows.length - 1) * ROW + BOX };
}

// Puts the places of a row as near as they fit to their neighbours on one side.
function spread(row, side) {
  const mean = (numbers) => numbers.reduce((a, b) => a + b) / numbers.length;
  for (const place of row) place.wanted = place[side].length ? mean(place[side].map(({ x }) => x)) : place.x;
  let right = -Infinity;
  for (const place of row.sort((a, b) => a.wanted - b.wanted)) {
    place.x = Math.max(place.wanted, right + GAP + place.width / 2);
    right = place.x + place.width / 2;
  }
  const drift = mean(row.map(({ x, wanted }) => x - wanted));
  for (const place of row) place.x -= drift;
}

function edgePath(edge) {
  const steps = edge.slice(1).map(({ x, row, width }, n) => {
    const middle = row * ROW - (ROW - BOX) / 2;
    return `C${edge[n].x},${middle} ${x},${middle} ${x},${row * ROW}${width ? "" : `v${BOX}`}`;
  });
  return svg("path", { d: `M${edge[0].x},${edge[0].row * ROW + BOX}${steps.join("")}m-3,-5l3,5l3,-5` });
}

function boxShape({ style, label, note, hint, x, row, width }) {
  return svg(
    "g",
    { class: style, transform: `translate(${x},${row * ROW})` },
    svg("title", {}, hint),
    svg("rect", { x: -width / 2, width, height: BOX, rx: style === "node" ? 4 : BOX / 2 }),
    svg("text", { y: note ? 14 : 20 }, label),
    note && svg("text", { y: 26, class: "note" }, note),
  );
}

// One figure for these nodes, and one for each subgraph among them.
function figuresOf(caption, nodes, outputs, constants) {
  const boxes = boxesOf(nodes, outputs, constants);
  const { edges, places, height } = arrange(boxes);
  const left = Math.min(...places.map(({ x, width }) => x - width / 2)) - 2;
  const width = Math.max(...places.map(({ x, width }) => x + width / 2)) + 2 - left;
  const size = { width, height: height + 4, viewBox: `${left} -2 ${width} ${height + 4}` };
  const picture = svg("svg", { ...size, role: "img", "aria-label": caption }, edges.map(edgePath), boxes.map(boxShape));
  const inner = nodes.flatMap((node) => subgraphsOf(node).map(([name, graph]) => graphFigures(`${name} of ${node.op_type}`, graph, constants)));
  return [tag("figure", tag("figcaption", caption), picture), inner];
}

function graphFigures(caption, graph, outer) {
  const constants = new Set([...outer, ...graph.initializer.map(({ name }) => name)]);
  return figuresOf(caption, graph.node, graph.output.map(({ name }) => name), constants);
}

// Nothing for a model of one plain node, which its text shows as well.
function drawing({ graph, functions }, weights) {
  if (graph.node.length < 2 && !functions.length && !graph.node.some((node) => subgraphsOf(node).length)) return null;
  const bodies = functions.map(({ name, node, output }) => figuresOf(`Function ${name}`, node, output, new Set()));
  return element("div", { className: "drawing" }, graphFigures("Nodes, each with the constants that it reads", graph, weights), bodies);
}
