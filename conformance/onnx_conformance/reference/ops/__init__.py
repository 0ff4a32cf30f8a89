"""The definitions of the operators, one module for each family."""
