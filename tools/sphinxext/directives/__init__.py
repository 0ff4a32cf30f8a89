"""Directives that compute a part of the text. Every module here has a `setup(app)`, and is loaded.

They return plain docutils nodes, never raw HTML, so that the PDF has their content too.
"""
