"""Seeded faults: plausible wrong implementations, which the vectors of a requirement must catch."""
