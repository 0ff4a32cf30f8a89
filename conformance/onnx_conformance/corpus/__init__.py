"""Clause 4: vectors, the files and editions that hold them, and upstream's directory layout."""
