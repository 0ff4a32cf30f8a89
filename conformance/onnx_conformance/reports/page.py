"""A report as one HTML file that needs nothing else: no script, font or image."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.resources import files

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.escaping import html_text, plural
from onnx_conformance.judge.deviation import RULES, Deviation
from onnx_conformance.reports.facts import by_operator, describe_totals, facts_of
from onnx_conformance.reports.inputs import inputs_at
from onnx_conformance.reports.report import NOT_CONFORMANCE, Report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import Result, count_outcomes

FindVector = Callable[[str], Vector | None]

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_OPEN_UP_TO = 20  # with so few failures, none is folded away


def render_page(report: Report, find_vector: FindVector) -> str:
    """`find_vector` gives the vector that a result is about, where it is at hand, for its inputs."""
    title = html_text(f"{report.implementation}: ONNX conformance")
    totals = "".join(
        f'<li class="{name}"><b>{count:,}</b>{name}</li>' for name, count in report.totals.items()
    )
    observed = [result for result in report.observations if result.failed]
    exclusions = report.claim.exclusions if report.claim else ()
    body = [
        f"<h1>{title}</h1>",
        f'<p class="verdict">Verdict: <b>{html_text(report.verdict_in_words)}</b></p>',
        "" if report.package.edition else f'<p class="error">{NOT_CONFORMANCE}</p>',
        f'<ul class="totals">{totals}</ul>',
        _definitions(facts_of(report)),
        "<h2>Failures</h2>",
        *(_groups(report, report.failures, find_vector) or ["<p>None.</p>"]),
    ]
    if exclusions:
        items = "".join(
            f"<li>{html_text(str(exclusion))} <span class=note>{html_text(exclusion.reason)}</span></li>"
            for exclusion in exclusions
        )
        summary = plural(len(exclusions), "exclusion")
        body += ["<h2>Exclusions</h2>", f"<details><summary>{summary}</summary><ul>{items}</ul></details>"]
    if report.accuracy:
        body += [
            "<h2>Accuracy</h2>",
            '<p class="note">The largest error among the passes, in ULPs of the expected value, or of 1 if '
            "that is greater.</p>",
            _definitions(
                {name: f"{found.ulps:g} in {found.vector}" for name, found in report.accuracy.items()}
            ),
        ]
    if report.observations:
        body += [
            "<h2>Informative vectors</h2>",
            '<p class="note">The operator allows several results here, so these are never counted: '
            f"{describe_totals(count_outcomes(report.observations))}.</p>",
            *_groups(report, observed, find_vector),
        ]
    head = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{title}</title>",
        f"<style>\n{files('onnx_conformance.reports').joinpath('page.css').read_text('utf-8')}</style>",
    ]
    return "\n".join([*head, "<main>", *filter(None, body), "</main>\n</html>\n"])


def _groups(report: Report, results: Sequence[Result], find_vector: FindVector) -> list[str]:
    opened = " open" if len(results) <= _OPEN_UP_TO else ""
    return [
        f"<details{opened}><summary><b>{html_text(operator)}</b> "
        f"<span class=note>{describe_totals(+Counter(count_outcomes(group)))}</span></summary>\n"
        + "\n".join("".join(_failure(report, result, find_vector(result.id))) for result in group)
        + "</details>"
        for operator, group in by_operator(results).items()
    ]


def _failure(report: Report, result: Result, vector: Vector | None) -> Iterable[str]:
    yield f'<article><h3><span class="{result.outcome}">{result.outcome}</span> {html_text(result.id)}</h3>'
    if vector and vector.purpose:
        yield f'<p class="note">{html_text(vector.purpose)}</p>'
    if result.deviation:
        yield _definitions(_deviation_rows(result.deviation, vector))
    if result.message:
        yield f"<pre>{html_text(result.message)}</pre>"
    if command := rerun_command(report, result.id):
        yield f'<pre class="command">{html_text(command)}</pre>'
    yield "</article>"


def _deviation_rows(deviation: Deviation, vector: Vector | None) -> dict[str, str]:
    count = f" ({deviation.failed} of {deviation.total} elements fail)" if deviation.total else ""
    return {
        "Problem": RULES.get(deviation.rule, deviation.rule) + count,
        "Worst element" if deviation.index is not None else "Where": deviation.where,
        **(inputs_at(vector, deviation) if vector else {}),
        "Expected": deviation.expected,
        "Allowed": f"{deviation.lower} to {deviation.upper}" if deviation.lower is not None else "",
        "Actual": deviation.actual,
    }


def _definitions(rows: Mapping[str, str]) -> str:
    items = (f"<dt>{html_text(label)}</dt><dd>{html_text(text)}</dd>" for label, text in rows.items() if text)
    return f"<dl>{''.join(items)}</dl>"
