// All that is known of one vector. `record` is its entry in the vector file.
"use strict";

function factList(vector, record, file) {
  const { errata = [], catches = [] } = vector.notes;
  const opsets = Object.entries(record.features.opsets ?? {}).map(([domain, [first, last]]) => `${domain} ${first}${last > first ? ` to ${last}` : ""}`);
  const question = record.question && link(`${TOP}annexes/r-questions.html#question-${record.question}`, tag("code", record.question));
  const path = `vectors/${vector.triple}.json`;
  const download = element("a", { href: file.url, download: vector.triple.replaceAll("/", "-") + ".json" }, tag("code", path));
  const facts = {
    Id: [link(`#${vector.name}`, tag("code", vector.id)), `, revision ${record.revision}`],
    "Never counted": question && ["It asks the open question ", question],
    Errata: errata.length > 0 && errata.map(([revision, reason]) => tag("div", `Revision ${revision}: `, prose(reason))),
    File: [download, `, line ${file.line}`],
    "Operator sets": opsets.join(", "),
    Checks: record.requirements.length > 0 && joined(record.requirements.map((id) => link(requirementUrl(id), tag("code", id))), ", "),
    Catches: catches.length > 0 && joined(catches.map(([fault, url]) => link(TOP + url, prose(fault))), "; "),
    "In full": command(`onnx-conformance show --all ${vector.id}`),
  };
  return tag("dl", Object.entries(facts).map(([name, fact]) => fact && [tag("dt", name), tag("dd", fact)]));
}

function evaluationPanes(model, { weights = [], data_sets }, outputNames) {
  const constants = [...constantsOf(model.graph, ""), ...weights.map(({ name, value }) => [name, valueText(loadValue(value))])];
  const fed = model.graph.input.map(({ name }) => name).filter((name) => !constants.some(([own]) => own === name));
  const sets = data_sets.map(({ inputs, outputs }, n) => {
    const suffix = data_sets.length > 1 ? ` of data set ${n}` : "";
    return panes(
      pane(`Inputs${suffix}`, namedLines(inputs.map((value, place) => [fed[place], valueText(loadValue(value))]))),
      pane(`Expected outputs${suffix}`, namedLines(outputs.map((output, place) => [outputNames[place], expectedText(output)]))),
    );
  });
  const picture = drawing(model, weights.map(({ name }) => name));
  const text = [pane("Model", modelText(model)), constants.length > 0 && pane("Initializers", namedLines(constants))];
  return [picture ? panes(picture, tag("div", text)) : panes(text), sets];
}

// `sections` are titles and texts that the build has made, for a vector of another kind than evaluation.
function vectorPanel(vector, record, file, sections) {
  const model = !sections && readModel(record.content.model);
  const outputNames = model && model.graph.output.map(({ name }) => name);
  return [
    tag("p", prose(vector.purpose)),
    factList(vector, record, file),
    outcomeList(vector, record, outputNames),
    model ? evaluationPanes(model, record.content, outputNames) : panes(sections.map(([title, text]) => pane(title, text))),
  ];
}
