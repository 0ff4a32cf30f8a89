"""Running the harness vectors, which check Part 3's own rules, against this package."""
