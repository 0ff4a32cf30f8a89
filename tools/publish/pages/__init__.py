"""The editors' pages: plain HTML, written beside Sphinx's because docutils is too slow for 25,000 vectors.

vectors/<triple>.html            a triple's vectors, at an address that never changes
requirements/<id>.html           the evidence for a requirement of the text or a diagnostic
explore/<name>.html              the coverage map, the two searches and the results matrix
"""
