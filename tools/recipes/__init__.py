"""Recipes: the questions that vectors ask. Ids, models, expected values and tolerances are derived."""
