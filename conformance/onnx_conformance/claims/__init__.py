"""Clause 5: claims, profiles, and the vectors that they select."""
