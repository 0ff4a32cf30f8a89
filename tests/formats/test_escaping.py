from html import escape
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onnx_conformance.formats.escaping import markdown_text, one_line, printable


def test_terminal_controls_are_spelled_out():
    assert printable("a\x1b[2Jb\rc\u202ed\ud800\n") == "a\\x1b[2Jb\\rc\\u202ed\\ud800\n"
    assert one_line("first\n::error::second", 14) == "first ::err..."


@given(st.text(st.characters()))
def test_any_text_stays_text_in_xml(text):
    assert ElementTree.fromstring(f"<a>{escape(printable(text))}</a>").text in (printable(text), None)


def test_any_markup_stays_text_in_markdown():
    renderer = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable("table")
    text = "<b>x</b> [a](b) ![c](d) *e* _f_ `g` | h &amp; float32_plain \\"
    page = ElementTree.fromstring(renderer.render(f"| a |\n| --- |\n| {markdown_text(text)} |"))
    assert [cell.text for cell in page.iter("td")] == [text]
