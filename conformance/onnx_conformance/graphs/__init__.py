"""Recipes of several nodes."""
