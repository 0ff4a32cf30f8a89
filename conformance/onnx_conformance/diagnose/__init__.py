"""Real models: the first node that goes wrong, and timing."""
