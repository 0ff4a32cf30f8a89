"""Real models: two more evaluators, the first node that goes wrong, and timing."""
