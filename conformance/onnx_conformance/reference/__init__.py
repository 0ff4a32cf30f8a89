"""The reference evaluator: each operator written once from its text, with the error that it may have."""
