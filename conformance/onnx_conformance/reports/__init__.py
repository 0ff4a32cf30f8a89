"""Clause 7: recording, checking and rendering the results of a run."""
