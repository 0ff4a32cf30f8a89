"""The standard as a PDF: Sphinx's doctree becomes Typst, which the `typst` wheel compiles offline."""
