"""From a recipe and a seed to vectors. The published corpus is seed 0."""
