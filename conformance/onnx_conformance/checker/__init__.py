"""Our validating consumer. `codes` and `findings` import nothing heavy; `check` does the work."""
