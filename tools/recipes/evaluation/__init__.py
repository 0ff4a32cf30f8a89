"""Recipes of evaluation vectors, one module for each family. A module's name becomes a tag."""
