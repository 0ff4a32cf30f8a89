"""Numbers with error bounds: balls, enclosures, sums and budgets, over float64 or MPFR."""
