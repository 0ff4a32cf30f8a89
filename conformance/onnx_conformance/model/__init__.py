"""The one place that reads and walks models, writes their types, looks up operators and derives features."""
