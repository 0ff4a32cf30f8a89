"""Clause 6: tolerances, and the comparison of an output with its expected value."""
