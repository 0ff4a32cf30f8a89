"""Fresh vectors: drawn from a seed, never published, and judged like any others."""
