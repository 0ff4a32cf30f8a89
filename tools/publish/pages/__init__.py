"""The editors' pages: plain HTML, written beside Sphinx's because docutils is too slow for 30,000 vectors.

vectors/<triple>.html            a triple's vectors, at an address that never changes
requirements/<id>.html           the evidence for a requirement of the text or a diagnostic
explore/<name>.html              coverage, results, questions, editions and the search

The build writes data, and the scripts of `static/` draw from it what the reader asks for. See docs/pages.md.
"""
