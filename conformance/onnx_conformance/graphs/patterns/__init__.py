"""What optimisers rewrite, each pattern written once. `graphs.book` derives the variations."""
