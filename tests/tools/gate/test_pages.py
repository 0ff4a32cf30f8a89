"""The editors' pages in a browser, on a small project with reports, errata and a wrong answer."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from onnx_conformance.claims.claim import EVALUATING, Claim, Exclusion
from onnx_conformance.corpus.edition import current_edition
from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.corpus.filters import Filter
from onnx_conformance.corpus.manifest import Errata
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.elements import element_text
from onnx_conformance.reports.files import render_report
from onnx_conformance.reports.report import Implementation, Package, Report, Run
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.resources import VECTORS
from onnx_conformance.values.stored import store_value
from onnx_conformance.values.types import ELEMENT_TYPES
from tests.tools.gate.small_project import CYCLE, NOT, RULES
from tools.gate.edition_text import EditionChange
from tools.publish.pages.editions import write_editions
from tools.publish.picture import browser_page, find_chromium

CAST = "ai.onnx/Cast/1"  # which no witness runs
WEIGHTS = "ai.onnx/Conv/22/bfloat16_values_pointwise"
GRAPH = "conformance.graph/layer_norm/17/float32_plain"
COMPARISON = "conformance.harness/interval/1/above"
WRONG = "ai.onnx/Neg/13/wrong"
NARROWING = Exclusion(domain="ai.onnx", operator="Cast", types={"T2": ["tensor(float)"]})
MARKUP = "</script><img src=x>"


def stored(vector_id):
    vectors = read_vector_file(VECTORS / f"{vector_id.rpartition('/')[0]}.json")
    return next(vector for vector in vectors if vector.id == vector_id)


def wrong_vector():
    """It expects the input of Neg, in which only the zero is right."""
    vector = stored("ai.onnx/Neg/13/int32_values")
    value = np.zeros_like(vector.data_sets[0].inputs[0])
    value.flat[1] = 7
    output = {"value": store_value(value), "tolerance": {"kind": "exact"}}
    sets = [{"inputs": [store_value(value)], "outputs": [output]}]
    return replace(vector, id=WRONG, content={**vector.content, "data_sets": sets})


def publish(project, name, run, results, **claimed):
    edition = current_edition(project.root / "vectors", project.root / "editions")
    claim = replace(Claim(EVALUATING, "full", 10, {"ai.onnx": 22}), **claimed)
    report = Report(Implementation("acme", "2"), Package(edition.digest, "draft"), run, claim, results)
    project.write(f"results/{name}.json.gz", gzip.compress(render_report(report).encode()))


@pytest.fixture(scope="module")
def site(project):
    """Its gate fails on the wrong vector, which keeps no page from being written."""
    casts = [stored(f"{CAST}/float64_from_float32"), stored(f"{CAST}/float64_to_float32")]
    more = {v.id: v for v in (*project.vectors, *map(stored, (WEIGHTS, GRAPH, COMPARISON)), *casts)}
    project.write_vectors([*more.values(), wrong_vector()])
    project.configure(NOT, CYCLE, CAST)
    project.write(
        "spec/rules.md", f"{RULES}\n| Row | Name |\n|---|---|\n" + f"| 1 | `{'long' * 20}` |\n" * 40
    )
    project.write(
        "spec/records/status/a.toml", f'[a]\nstatus = "self-checked"\ntriples = ["{CAST}"]\nreason = "Old."'
    )
    project.write(
        "editions/errata.toml",
        f'[[revisions]]\nid = "{WEIGHTS}"\nrevision = 2\nreason = "Its bounds were tight."\n'
        f'[[withdrawals]]\nid = "{NOT}/gone"\nreason = "It was unfair."\n',
    )
    first, second = (vector.id for vector in casts)
    deviation = Deviation("compare.exact", "1.5", "2.5", 0, index=(0,), failed=1, total=2)
    results = (Result(first, Outcome.PASS), Result(second, Outcome.FAIL, deviation))
    run = Run("run", adapter="acme", filter=Filter(operators=("Cast",)))
    publish(project, "acme", run, results)
    crashes = tuple(Result(id_, Outcome.ERROR, message=MARKUP) for id_ in (first, second))
    publish(project, "acme-arm", replace(run, settings={"cpu": "emulated Arm"}), crashes)
    excluded = (Result(first, Outcome.PASS), Result(second, Outcome.UNSUPPORTED))
    publish(project, "lean", run, excluded, ir_version=7, exclusions=(NARROWING,))
    project.write(
        "spec/records/divergences/onnxruntime/a.toml",
        f'[negates]\nreason = "It takes `Neg` at its word."\nvectors = ["{WRONG}"]',
    )
    assert "the report is refused" not in (output := project.build().output), output
    return project.site


@pytest.fixture(scope="module")
def tab():
    pytest.importorskip("playwright")
    if not find_chromium():
        pytest.skip("Chromium is not installed")
    with browser_page(390, 500) as page:
        page.set_default_timeout(20_000)
        yield page


@pytest.fixture
def visit(tab, site):
    errors = []

    def note(error):
        errors.append(error)

    def go(address, top=site):
        tab.goto("about:blank")
        tab.goto(f"{top.as_uri()}/{address}")
        return tab

    tab.on("pageerror", note)
    yield go
    tab.remove_listener("pageerror", note)
    assert not errors


def address_of(vector_id):
    return "vectors/{}.html#{}".format(*vector_id.rsplit("/", 1))


def text(page, selector):
    return " ".join(page.locator(selector).first.inner_text().split())


def test_a_report_confirms_a_version_and_only_the_cells_that_it_passes(visit, site):
    coverage = json.loads((site / "coverage.json").read_text())
    assert next(r["status"] for r in coverage["requirements"] if r["id"] == CAST) == "witnessed"
    page = visit(f"vectors/{CAST}.html")
    assert "Confirmed by acme, acme (lean). The editors' record" in text(page, "#-status")
    assert page.locator("#matrix th .witnessed").all_inner_texts() == ["T1=float", "T2=double"]
    assert page.locator("#matrix th .self-checked").all_inner_texts() == ["T1=double", "T2=float"]
    page = visit("explore/coverage.html?q=confirmed-by:acme")
    assert page.locator(".map li:visible > a").all_inner_texts() == ["Cast"]


def test_results_have_totals_and_causes_for_a_filter_and_tell_not_run_from_unsupported(visit):
    page = visit("explore/results.html?q=family:casts+family:convolution&by=family")
    assert page.locator("#matrix tbody th a").all_inner_texts() == ["casts", "convolution"]
    card = text(page, ".card:has-text('acme (emulated Arm)')")
    assert "2 error" in card and "1 not run" in card and "unsupported" not in card and MARKUP in card
    assert not page.locator("img").count()
    page.click(".card:has-text('emulated Arm') .causes a")
    page.wait_for_url(lambda url: "cause" in url)
    assert page.locator("#found th a").count() == 2


def test_in_a_profile_an_unsupported_vector_stands_in_the_way(visit):
    page = visit("explore/results.html?q=profile:core+operator:Cast")
    assert text(page, ".card:has-text('onnxruntime') .distance").startswith(
        "2 of the 2 vectors that it owes in this filter stand between it and conforms, with 1 cause."
    )
    assert "refused" in text(page, ".card:has-text('onnxruntime') .causes")


def test_a_profile_owes_nothing_beyond_the_claim_and_names_a_recorded_cause(visit):
    page = visit("explore/results.html?q=profile:core")
    assert "It takes Neg at its word." in text(page, "#-card-onnxruntime .causes")
    page.click("#-card-onnxruntime li:has-text('at its word') a")
    assert text(page, ".named-cause") == "onnxruntime: It takes Neg at its word."
    assert page.locator("#found th a").all_inner_texts() == [WRONG]
    page = visit("explore/results.html?q=profile:full")
    assert "IR version" not in text(page, "#-card-acme .distance")
    beyond = [v.id for v in (stored(WEIGHTS), stored(GRAPH)) if v.features.ir_version > 7]
    assert text(page, "#-card-lean .distance").endswith(f"operator sets of another {len(beyond)}.")


def test_a_verdict_has_its_excluded_share(visit):
    page = visit("explore/results.html")
    verdict = "Verdict: none (the run was filtered) for the profile full, with 50.0% excluded."
    assert text(page, "#-card-lean small").endswith(verdict)
    assert verdict in text(page, "tr:has-text('results/lean.json.gz')")


def test_runtimes_can_be_compared_on_the_vectors_that_all_ran(visit):
    page = visit("explore/results.html")
    page.click("a:text('Compare them on the 2 that all ran')")
    page.wait_for_url(lambda url: "not-run" in url)
    assert "not run" not in text(page, ".cards") and text(page, "#matrix .total th") == "All 2 vectors"


def test_a_vector_shows_its_values_errata_and_file(visit):
    page = visit(address_of(WEIGHTS))
    shown = text(page, "details[open]")
    assert "B: bfloat16 [2] = [-1.8828125, -0.75390625]" in shown
    assert WEIGHTS in shown and "Revision 2: Its bounds were tight." in shown
    with page.expect_download() as download:
        page.click("a[download]")
    assert [vector.id for vector in read_vector_file(Path(download.value.path()))] == [WEIGHTS]
    assert "It was unfair." in text(visit(address_of(f"{NOT}/gone")), "details[open]")
    assert "lower: float32 [1] = [0.99999994]" in text(visit(address_of(COMPARISON)), "details[open]")


def test_a_wrong_answer_stands_beside_the_expected_one(visit):
    page = visit(address_of(WRONG))
    outcome = page.locator("[id='-wrong-onnxruntime']")
    assert outcome.locator("mark").all_inner_texts() == ["-7"] and "at ai.onnx 28" in outcome.inner_text()
    page = visit(address_of(f"{CAST}/float64_to_float32"))
    assert text(page, ".deviation") == "Expected 1.5 Answer 2.5"


def test_a_graph_is_drawn_and_its_command_reruns_it(visit, tmp_path):
    page = visit(address_of(GRAPH))
    drawn = page.locator(".drawing .node text:not(.note)").all_text_contents()
    assert drawn == [node.op_type for node in stored(GRAPH).model.graph.node]
    page.click(".outcome summary:has-text('onnxruntime')")
    command = text(page, ".outcome[open] code") + " --report report.json"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(command, shell=True, check=True, cwd=tmp_path, env=os.environ | {"PATH": path})
    assert [result["id"] for result in json.loads((tmp_path / "report.json").read_text())["results"]] == [
        GRAPH
    ]


def test_a_vector_leads_to_the_fault_that_it_catches(visit, project):
    page = visit(address_of([vector.id for vector in project.vectors if vector.triple == NOT][-1]))
    page.click("dd a:text('a wrong answer')")
    page.locator("tr:target:has-text('a wrong answer')").wait_for()


@pytest.mark.parametrize("type_", [t for t in ELEMENT_TYPES if t.kind != "complex"], ids=str)
def test_the_browser_decodes_a_tensor_as_the_package_does(visit, type_):
    rng = np.random.default_rng(0)
    if type_.kind == "string":
        tensor = np.array(["", "é€😀", "\ufeffa"], object)
    else:
        most = 2 if type_.kind == "bool" else 2 ** min(type_.bits, 8)
        slices = rng.integers(0, most, (3, 31 * type_.dtype.itemsize), np.uint8).view(type_.dtype)
        tensor = slices[rng.integers(0, 3, 40)]
    script = """stored => {
        const { type, shape, at } = loadValue(stored);
        return [shape, Array.from({ length: sizeOf(shape) }, (_, n) => elementText(type, at(n)))];
    }"""
    page = visit(f"vectors/{NOT}.html")
    read = {"string": json.loads, "float": lambda word: repr(float(word))}.get(type_.kind, str)
    expected = [e if type_.kind == "string" else read(element_text(e)) for e in tensor.flat]
    for compact in (False, True):
        shape, words = page.evaluate(script, store_value(tensor, compact=compact))
        assert tuple(shape) == tensor.shape and list(map(read, words)) == expected


@pytest.mark.parametrize(
    ("query", "address"),
    [
        ("demo.rule", "rules.html#"),
        ("clause 1", "rules.html"),
        ("1.1", "rules.html#"),
        (WEIGHTS.lower(), address_of(WEIGHTS)),
        ("graph-cycle", "diagnostic.graph-cycle"),
        ("conv-23", "vectors/ai.onnx/Conv/22.html"),
        ("Neg", "vectors/ai.onnx/Neg/13.html"),
        (WEIGHTS, address_of(WEIGHTS)),
        (WEIGHTS.removeprefix("ai.onnx/"), address_of(WEIGHTS)),
    ],
)
def test_the_search_of_the_standard_lands_on_what_is_named(visit, query, address):
    page = visit("index.html")
    page.eval_on_selector("[name=q]", "(box, q) => { box.value = q; box.form.submit(); }", query)
    page.wait_for_url(lambda url: address in url and "search.html" not in url)


def test_the_search_finds_words_and_keys(visit):
    page = visit("explore/search.html?q=harness+accept")
    assert text(page, ".hits a") == "Answers are right"
    page.fill("#filter input", "Conv-22")
    assert page.locator("#found th a").all_inner_texts() == [WEIGHTS]
    page.fill("#filter input", "type:float -operator:Cast -kind:validation")
    assert page.locator("#found th a").all_inner_texts() == [GRAPH]
    page.fill("#filter input", "type:flaot")
    assert "nothing here has type:flaot" in text(page, "output")


def test_two_choices_in_a_menu_mean_either_and_back_keeps_the_place(visit):
    page = visit("explore/vectors.html")
    for key in ("type:bfloat16", "type:int32"):
        page.select_option("select[aria-label=type]", key)
    assert page.locator("#found th a").all_inner_texts() == [WEIGHTS, WRONG]
    page.fill("#filter input", "kind:evaluation")
    page.evaluate("scrollTo(0, 1e6)")
    place = page.evaluate("scrollY")
    assert place > 0 and page.locator("thead").bounding_box()["y"] == 0
    page.locator("#found th a").last.click()
    page.wait_for_url(lambda url: "#" in url)
    page.go_back()
    assert page.evaluate("scrollY") == place and page.input_value("#filter input") == "kind:evaluation"


def test_every_page_fits_a_phone(visit, site):
    pages = [path.relative_to(site).as_posix() for path in site.glob("explore/*.html")]
    for address in (*pages, "requirements/demo.rule.html", address_of(GRAPH), address_of(WRONG)):
        assert visit(address).evaluate("document.documentElement.scrollWidth") <= 390, address


def test_a_table_of_the_standard_fits_a_phone_and_keeps_its_head(visit):
    page = visit("rules.html")
    page.locator("tbody tr").last.evaluate("row => row.scrollIntoView({ behavior: 'instant', block: 'end' })")
    table, head = (page.locator(name).bounding_box() for name in ("table", "thead"))
    assert table["y"] < 0 < head["y"] and table["x"] + table["width"] <= 390


def test_the_editions_page_finds_a_change_by_its_id(visit, site, tmp_path):
    added = [EditionChange("Vectors added", f"{NOT}/new_{n}") for n in range(3)]
    revised = [EditionChange("Vectors revised", f"{NOT}/old_{n}", MARKUP) for n in range(201)]
    shutil.copytree(site / "explore", tmp_path / "explore")
    summary = SimpleNamespace(edition="2", purposes={}, support={})
    with patch("tools.publish.pages.editions.edition_changes", lambda _: {"1": [], "2": revised + added}):
        write_editions(tmp_path, tmp_path, Errata(), summary)
    page = visit("explore/editions.html", tmp_path)
    assert page.locator("summary").all_inner_texts() == ["Vectors revised: 201", "Vectors added: 3"]
    assert not page.locator("details[open]").count()
    for id_, shown in ((f"{NOT}/new_2", "new_0, new_1, new_2"), (f"{NOT}/old_200", MARKUP)):
        page.fill("#filter input", id_)
        assert page.locator("tbody tr:visible td:last-child").all_inner_texts() == [shown]


def test_a_build_rewrites_only_the_pages_whose_inputs_changed(site, project):
    before = {path: path.stat().st_mtime_ns for path in site.glob("vectors/**/*.html")}
    errata = (project.root / "editions/errata.toml").read_text()
    project.write("editions/errata.toml", errata.replace("It was unfair.", "It was unfair. Very."))
    project.build()
    assert [path for path, time in before.items() if path.stat().st_mtime_ns != time] == [
        site / f"vectors/{NOT}.html"
    ]
