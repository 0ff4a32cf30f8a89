"""Which operators and types mainstream exported models use: the source of the profile `common`."""
