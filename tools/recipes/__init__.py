"""The recipes of harness and validation vectors, and the writing of the whole corpus from recipes."""
