"""How vectors reach an implementation: the protocol, the worker processes and the run itself."""
